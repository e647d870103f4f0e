//! What this machine has: its cards, its compilers and a temporary folder.

use super::options::Devices;
use super::{Setup, Stop};
use crate::case::Override;
use crate::compile::{Compilers, Needs};
use crate::machine::{self, Machine};
use crate::protocol::{Card, Probed, Request, architecture_number};
use crate::supervisor::{self, Scratch, interrupt};
use std::time::Duration;

/// A machine of eight cards without persistence mode takes about half of this to start its driver.
const PROBE_LIMIT: Duration = Duration::from_secs(60);

pub struct Bench {
    pub scratch: Scratch,
    pub setup: Setup,
    pub overrides: Vec<Override>,
    pub compilers: Compilers,
    /// The error says why there is no card.
    probed: Result<Probed, String>,
    host: Machine,
}

/// Where one run takes place: a card, or the lack of one.
#[derive(Clone)]
pub struct Station {
    /// With its index.
    pub card: Result<(usize, Card), String>,
    pub machine: Machine,
}

impl Bench {
    pub fn open(setup: &Setup) -> Result<Self, Stop> {
        interrupt::listen();
        let overrides = setup.overrides().map_err(Stop::usage)?;
        let unusable = |error| {
            Stop::Failed(format!("cannot use the temporary folder {}: {error}", std::env::temp_dir().display()))
        };
        let scratch = Scratch::new().map_err(unusable)?;
        let (probed, compilers, host) = std::thread::scope(|scope| {
            let probe = scope.spawn(|| supervisor::ask::<Probed>(&scratch, &Request::Probe, PROBE_LIMIT));
            let (compilers, host) = (Compilers::discover(&scratch, setup.nvrtc.as_deref()), machine::host());
            let probed = match probe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Err(supervisor::Unanswered::Failed(why)) => {
                    Err(format!("asking the NVIDIA driver for its cards failed: {why}"))
                }
                answer => answer.map_err(|why| why.to_string()),
            };
            (probed, compilers, host)
        });
        if interrupt::happened() {
            return Err(Stop::Interrupted);
        }
        Ok(Self { compilers: compilers.map_err(Stop::usage)?, scratch, setup: setup.clone(), overrides, probed, host })
    }

    pub fn cards(&self) -> &[Card] {
        self.probed.as_ref().map_or(&[], |probed| &probed.cards)
    }

    pub fn stations(&self) -> Result<Vec<Station>, Stop> {
        let count = self.cards().len();
        let indexes = match (&self.probed, self.setup.device.unwrap_or(Devices::One(0))) {
            (Err(why), _) => return Ok(vec![self.station(Err(why.clone()))]),
            (_, Devices::All) => 0..count,
            (_, Devices::One(index)) if index < count => index..index + 1,
            (_, Devices::One(index)) => {
                return Err(Stop::usage(format!("there is no device {index}: CUDA sees {count}, counted from 0")));
            }
        };
        Ok(indexes.map(|index| self.station(Ok((index, self.cards()[index].clone())))).collect())
    }

    /// For commands that run nothing: there, `--arch` wins over a card.
    pub fn desk(&self) -> Result<Station, Stop> {
        match self.setup.arch {
            Some(_) => Ok(self.station(Err("--arch names the architecture".into()))),
            None => Ok(self.stations()?.swap_remove(0)),
        }
    }

    fn station(&self, card: Result<(usize, Card), String>) -> Station {
        let mut station = Station { card, machine: self.host.clone() };
        if let (Ok((_, card)), Ok(probed)) = (&station.card, &self.probed) {
            station.machine.extend(&probed.facts);
            station.machine.extend(&card.facts);
        }
        self.name_compiler(&mut station);
        station
    }

    pub(super) fn name_compiler(&self, station: &mut Station) {
        let version = self.compilers.choose(self.usual_needs(station)).ok().map(|compiler| compiler.version.clone());
        station.machine.set_known("compiler.version", version);
    }

    /// What a kernel that names no architecture or version asks of a compiler.
    pub(super) fn usual_needs<'a>(&self, station: &'a Station) -> Needs<'a> {
        let architecture = station.architecture().or(self.setup.arch.as_deref().and_then(architecture_number));
        Needs { architecture, driver: station.machine.text("host.cuda"), ..Needs::default() }
    }
}

impl Station {
    /// 90 for sm_90.
    pub fn architecture(&self) -> Option<u32> {
        self.machine.number("gpu.sm").map(|number| number as u32)
    }
}
