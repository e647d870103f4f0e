//! The CUDA driver, one call for one call. cudarc finds the library and supplies the constants; its
//! own bindings return a closed enum, which a newer driver's error code would break, and panic on a
//! missing symbol.
#![allow(unsafe_code)]

use crate::model::protocol::cuda_error;
use cudarc::driver::sys;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

pub use sys::{CUdevice_attribute as Attribute, CUlimit as Limit};

/// A context, stream, event, module, function, graph or pool. Null is the legacy stream.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Handle(usize);

/// With unified addressing, one space holds host and device pointers.
pub type Pointer = u64;

#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub call: &'static str,
    pub code: i32,
}

pub type Call<T = ()> = Result<T, Failure>;

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} gave {}", self.call, cuda_error::name(self.code))
    }
}

macro_rules! entry_points {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $($name: unsafe extern "C" fn($($parameter),*) -> c_int,)*
        }

        impl Driver {
            fn bind(library: &'static libloading::Library) -> Result<Self, &'static str> {
                // SAFETY: each signature is that of cuda.h, and the library is never unloaded.
                Ok(Self { $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| stringify!($name))?,)* })
            }
        }
    };
}

entry_points! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetUuid(*mut [u8; 16], c_int);
    cuDeviceGetUuid_v2(*mut [u8; 16], c_int);
    cuDeviceGetPCIBusId(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, Attribute, c_int);
    cuDeviceTotalMem_v2(*mut usize, c_int);
    cuDeviceGetDefaultMemPool(*mut Handle, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxSetCurrent(Handle);
    cuCtxSetLimit(Limit, usize);
    cuCtxSynchronize();
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleGetGlobal_v2(*mut Pointer, *mut usize, Handle, *const c_char);
    cuFuncSetAttribute(Handle, sys::CUfunction_attribute, c_int);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *const *const c_void, *mut *mut c_void);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut Pointer, usize);
    cuMemAllocManaged(*mut Pointer, usize, c_uint);
    cuMemAllocAsync(*mut Pointer, usize, Handle);
    cuMemHostAlloc(*mut Pointer, usize, c_uint);
    cuMemFree_v2(Pointer);
    cuMemFreeAsync(Pointer, Handle);
    cuMemFreeHost(Pointer);
    cuMemPoolSetAttribute(Handle, sys::CUmemPool_attribute, *const u64);
    cuMemcpyAsync(Pointer, Pointer, usize, Handle);
    cuMemsetD8Async(Pointer, u8, usize, Handle);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuStreamBeginCapture_v2(Handle, sys::CUstreamCaptureMode);
    cuStreamEndCapture(Handle, *mut Handle);
    cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
    cuGraphLaunch(Handle, Handle);
    cuEventCreate(*mut Handle, c_uint);
    cuEventRecord(Handle, Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
}

/// Calls an entry point; with `out`, its first argument is a place for the result.
macro_rules! call {
    ($driver:ident.$name:ident(out $(, $argument:expr)*)) => {{
        let mut result = Default::default();
        call!($driver.$name(&mut result $(, $argument)*)).map(|()| result)
    }};
    ($driver:ident.$name:ident($($argument:expr),*)) => {
        // SAFETY: results and strings are borrowed for the call. Handles and device pointers are the
        // driver's to check, and a case's bad pointer may only bring down this process, as it is meant to.
        match unsafe { ($driver.$name)($($argument),*) } {
            0 => Ok(()),
            code => Err(Failure { call: stringify!($name).trim_end_matches("_v2"), code }),
        }
    };
}

pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// In bytes.
    pub shared: u32,
}

impl Driver {
    /// Loads the library without initialising CUDA.
    pub fn load() -> Result<Self, String> {
        let library = library().ok_or("no NVIDIA driver is installed (the CUDA driver library was not found)")?;
        Self::bind(library)
            .map_err(|missing| format!("the NVIDIA driver is too old: it lacks {missing}, and CUDA 12 is needed"))
    }

    pub fn init(&self) -> Call {
        call!(self.cuInit(0))
    }

    /// 12040 for CUDA 12.4.
    pub fn version(&self) -> Call<i32> {
        call!(self.cuDriverGetVersion(out))
    }

    pub fn devices(&self) -> Call<Vec<i32>> {
        (0..call!(self.cuDeviceGetCount(out))?).map(|ordinal| call!(self.cuDeviceGet(out, ordinal))).collect()
    }

    pub fn name(&self, device: i32) -> Call<String> {
        text(|place, room| call!(self.cuDeviceGetName(place, room, device)))
    }

    pub fn bus_id(&self, device: i32) -> Call<String> {
        text(|place, room| call!(self.cuDeviceGetPCIBusId(place, room, device)))
    }

    /// As `CUDA_VISIBLE_DEVICES` spells it. Only the second entry point tells MIG slices apart.
    pub fn uuid(&self, device: i32) -> Call<String> {
        let (card, own) = (call!(self.cuDeviceGetUuid(out, device))?, call!(self.cuDeviceGetUuid_v2(out, device))?);
        let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&own[group]));
        Ok(format!("{}-{}", if card == own { "GPU" } else { "MIG" }, groups.join("-")))
    }

    pub fn attribute(&self, attribute: Attribute, device: i32) -> Call<i32> {
        call!(self.cuDeviceGetAttribute(out, attribute, device))
    }

    pub fn total_memory(&self, device: i32) -> Call<u64> {
        call!(self.cuDeviceTotalMem_v2(out, device)).map(|bytes| bytes as u64)
    }

    pub fn free_memory(&self) -> Call<u64> {
        call!(self.cuMemGetInfo_v2(out, &mut 0)).map(|bytes| bytes as u64)
    }

    /// The primary context, which is the one that the CUDA runtime uses.
    pub fn make_context(&self, device: i32) -> Call {
        let context = call!(self.cuDevicePrimaryCtxRetain(out, device))?;
        call!(self.cuCtxSetCurrent(context))
    }

    pub fn set_limit(&self, limit: Limit, bytes: u64) -> Call {
        call!(self.cuCtxSetLimit(limit, bytes as usize))
    }

    pub fn set_pool_release_threshold(&self, device: i32, bytes: u64) -> Call {
        let pool = call!(self.cuDeviceGetDefaultMemPool(out, device))?;
        call!(self.cuMemPoolSetAttribute(pool, sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes))
    }

    pub fn set_max_dynamic_shared(&self, function: Handle, bytes: u64) -> Call {
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        call!(self.cuFuncSetAttribute(function, attribute, bytes.try_into().unwrap_or(c_int::MAX)))
    }

    pub fn sync_device(&self) -> Call {
        call!(self.cuCtxSynchronize())
    }

    /// `image` ends in a NUL byte, which PTX needs.
    pub fn load_module(&self, image: &[u8]) -> Call<Handle> {
        call!(self.cuModuleLoadData(out, image.as_ptr().cast()))
    }

    /// Under lazy loading, this is what loads the kernel.
    pub fn function(&self, module: Handle, name: &str) -> Call<Handle> {
        let name = CString::new(name).unwrap_or_default();
        call!(self.cuModuleGetFunction(out, module, name.as_ptr()))
    }

    /// A variable's address and size in bytes.
    pub fn global(&self, module: Handle, name: &str) -> Call<(Pointer, u64)> {
        let (name, mut bytes) = (CString::new(name).unwrap_or_default(), 0);
        call!(self.cuModuleGetGlobal_v2(out, &mut bytes, module, name.as_ptr())).map(|at| (at, bytes as u64))
    }

    /// `arguments` points to one value for each of the kernel's parameters.
    pub fn launch(&self, function: Handle, geometry: &Geometry, stream: Handle, arguments: &[*const c_void]) -> Call {
        let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], shared } = *geometry;
        let arguments = if arguments.is_empty() { null() } else { arguments.as_ptr() };
        call!(self.cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, null_mut()))
    }

    pub fn alloc_device(&self, bytes: u64) -> Call<Pointer> {
        call!(self.cuMemAlloc_v2(out, bytes as usize))
    }

    pub fn alloc_managed(&self, bytes: u64) -> Call<Pointer> {
        call!(self.cuMemAllocManaged(out, bytes as usize, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as c_uint))
    }

    pub fn alloc_pool(&self, bytes: u64, stream: Handle) -> Call<Pointer> {
        call!(self.cuMemAllocAsync(out, bytes as usize, stream))
    }

    pub fn alloc_pinned(&self, bytes: u64, mapped: bool) -> Call<Pointer> {
        call!(self.cuMemHostAlloc(out, bytes as usize, if mapped { sys::CU_MEMHOSTALLOC_DEVICEMAP } else { 0 }))
    }

    pub fn free_device(&self, at: Pointer) -> Call {
        call!(self.cuMemFree_v2(at))
    }

    pub fn free_pool(&self, at: Pointer, stream: Handle) -> Call {
        call!(self.cuMemFreeAsync(at, stream))
    }

    pub fn free_pinned(&self, at: Pointer) -> Call {
        call!(self.cuMemFreeHost(at))
    }

    pub fn copy(&self, to: Pointer, from: Pointer, bytes: u64, stream: Handle) -> Call {
        call!(self.cuMemcpyAsync(to, from, bytes as usize, stream))
    }

    pub fn upload(&self, to: Pointer, from: &[u8], stream: Handle) -> Call {
        self.copy(to, from.as_ptr() as Pointer, from.len() as u64, stream).and_then(|()| self.sync_stream(stream))
    }

    pub fn download(&self, to: &mut [u8], from: Pointer, stream: Handle) -> Call {
        self.copy(to.as_mut_ptr() as Pointer, from, to.len() as u64, stream).and_then(|()| self.sync_stream(stream))
    }

    pub fn clear(&self, at: Pointer, bytes: u64, stream: Handle) -> Call {
        call!(self.cuMemsetD8Async(at, 0, bytes as usize, stream))
    }

    pub fn create_stream(&self) -> Call<Handle> {
        call!(self.cuStreamCreate(out, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as c_uint))
    }

    pub fn sync_stream(&self, stream: Handle) -> Call {
        call!(self.cuStreamSynchronize(stream))
    }

    /// Makes later work on `follower` wait for what is queued on `leader`.
    pub fn order_streams(&self, leader: Handle, follower: Handle) -> Call {
        let event = call!(self.cuEventCreate(out, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as c_uint))?;
        self.record(event, leader)?;
        call!(self.cuStreamWaitEvent(follower, event, 0))
    }

    pub fn begin_capture(&self, stream: Handle) -> Call {
        call!(self.cuStreamBeginCapture_v2(stream, sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL))
    }

    /// Gives the graph, ready to launch.
    pub fn end_capture(&self, stream: Handle) -> Call<Handle> {
        let mut graph = Handle::default();
        call!(self.cuStreamEndCapture(stream, &mut graph))?;
        call!(self.cuGraphInstantiateWithFlags(out, graph, 0))
    }

    pub fn launch_graph(&self, graph: Handle, stream: Handle) -> Call {
        call!(self.cuGraphLaunch(graph, stream))
    }

    pub fn create_event(&self) -> Call<Handle> {
        call!(self.cuEventCreate(out, sys::CUevent_flags::CU_EVENT_DEFAULT as c_uint))
    }

    pub fn record(&self, event: Handle, stream: Handle) -> Call {
        call!(self.cuEventRecord(event, stream))
    }

    pub fn elapsed_seconds(&self, start: Handle, stop: Handle) -> Call<f64> {
        call!(self.cuEventElapsedTime(out, start, stop)).map(|milliseconds| f64::from(milliseconds) / 1e3)
    }
}

#[cfg(unix)]
fn library() -> Option<&'static libloading::Library> {
    // SAFETY: loading runs only the library's initialisers; `culib` panics only where it is absent.
    unsafe { sys::is_culib_present().then(|| sys::culib()) }
}

/// cudarc would take any `cuda.dll` on the path first. The driver's own library is in System32, which is searched
/// before the working folder and the path.
#[cfg(windows)]
fn library() -> Option<&'static libloading::Library> {
    // SAFETY: loading runs only the library's initialisers.
    Some(Box::leak(Box::new(unsafe { libloading::Library::new("nvcuda.dll") }.ok()?)))
}

fn text(write: impl FnOnce(*mut c_char, c_int) -> Call) -> Call<String> {
    let mut bytes = [0u8; 256];
    write(bytes.as_mut_ptr().cast(), bytes.len() as c_int - 1)?;
    Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned())
}

/// The driver prints a kernel's output through C's buffered `stdout`.
pub fn flush_printf() {
    // SAFETY: a null stream asks for all of them.
    unsafe { libc::fflush(null_mut()) };
}
