//! What this machine has: its cards, its compilers and a temporary folder.

use super::options::Devices;
use super::{Setup, Stop};
use crate::case::Override;
use crate::compile::{Compilers, Needs};
use crate::model::machine::{self, Machine};
use crate::model::protocol::{Card, Probed, Request, Survey, architecture_number};
use crate::process::supervisor::{self, Scratch, interrupt};
use std::time::Duration;

/// A machine of eight cards without persistence mode takes about half of this to start its driver.
const USUAL_DRIVER_TIMEOUT_SECONDS: u32 = 60;

pub struct Bench {
    pub scratch: Scratch,
    pub setup: Setup,
    pub overrides: Vec<Override>,
    pub compilers: Compilers,
    /// The error says why there is no card.
    probed: Result<Probed, String>,
    is_driver_broken: bool,
    host: Machine,
}

/// Where one run takes place: a card, or the lack of one.
#[derive(Clone)]
pub struct Station {
    /// With its index.
    pub card: Result<(usize, Card), String>,
    /// There is no card because the driver crashed, hung or failed a call. That is an error, not a reason to skip.
    pub is_driver_broken: bool,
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
        let limit = Duration::from_secs(setup.driver_timeout.unwrap_or(USUAL_DRIVER_TIMEOUT_SECONDS).into());
        let (survey, compilers, host) = std::thread::scope(|scope| {
            let probe = scope.spawn(|| supervisor::ask(&scratch, &Request::Probe, limit));
            let (compilers, host) = (Compilers::discover(&scratch, setup.nvrtc.as_deref()), machine::host());
            (probe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), compilers, host)
        });
        if interrupt::happened() {
            return Err(Stop::Interrupted);
        }
        let (is_driver_broken, compilers) = (survey.is_err(), compilers.map_err(Stop::usage)?);
        let probed = match survey {
            Ok(Survey::Found(probed)) => Ok(probed),
            Ok(Survey::NoGpu(why)) => Err(why),
            Err(why) => Err(format!("asking the NVIDIA driver for its cards failed: {why}")),
        };
        Ok(Self { compilers, scratch, setup: setup.clone(), overrides, probed, is_driver_broken, host })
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

    /// For commands that run nothing: there, `--arch` wins over a card, and a broken driver does no harm.
    pub fn desk(&self) -> Result<Station, Stop> {
        let station = match self.setup.arch {
            Some(_) => self.station(Err("--arch names the architecture".into())),
            None => self.stations()?.swap_remove(0),
        };
        Ok(Station { is_driver_broken: false, ..station })
    }

    fn station(&self, card: Result<(usize, Card), String>) -> Station {
        let mut station = Station { card, is_driver_broken: self.is_driver_broken, machine: self.host.clone() };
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
    pub fn usual_needs<'a>(&self, station: &'a Station) -> Needs<'a> {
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
