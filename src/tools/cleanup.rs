//! Temporary files and child processes that must not outlive an interrupted command.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { next_key: 0, resources: BTreeMap::new() });

struct Registry {
    next_key: u64,
    resources: BTreeMap<u64, Resource>,
}

enum Resource {
    Path(PathBuf),
    Process(u32),
    /// Work that is worth saving.
    Unsaved(Arc<dyn Fn() + Send + Sync>),
}

/// A value whose file, directory or process goes if a signal ends the command before the value is dropped.
pub struct Guarded<T> {
    pub value: T,
    _key: Key,
}

struct Key(u64);

/// Makes a file or a directory that removes itself when dropped, as `tempfile`'s do.
pub fn temporary<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<Guarded<T>> {
    register(make, |made| Resource::Path(made.as_ref().to_owned()))
}

/// Has `save` run, on another thread, if a signal ends the command before the guard is dropped.
pub fn before_interrupt(save: impl Fn() + Send + Sync + 'static) -> io::Result<Guarded<()>> {
    register(|| Ok(()), |()| Resource::Unsaved(Arc::new(save)))
}

/// Only for `program`, which adds the time limit.
pub(super) fn spawn(command: &mut Command) -> io::Result<Guarded<Child>> {
    register(|| command.spawn(), |child| Resource::Process(child.id()))
}

/// Ends the command from any thread, without waiting for the others.
pub fn exit(status: i32) -> ! {
    let _registry = release_all();
    std::process::exit(status)
}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The lock is held from before the resource exists, so that no signal finds it unlisted.
fn register<T>(make: impl FnOnce() -> io::Result<T>, describe: impl FnOnce(&T) -> Resource) -> io::Result<Guarded<T>> {
    let mut registry = registry();
    let key = registry.next_key;
    registry.next_key += 1;
    #[cfg(unix)]
    if key == 0 {
        // Without a thread to spare, the command still works, and signals end it at once.
        _ = watch_signals();
    }
    let value = make()?;
    registry.resources.insert(key, describe(&value));
    Ok(Guarded { value, _key: Key(key) })
}

/// Whoever keeps the lock until the process ends keeps other threads from making more.
fn release_all() -> MutexGuard<'static, Registry> {
    let registry = registry();
    // A process is younger than the files that it works on.
    for resource in registry.resources.values().rev() {
        match resource {
            #[cfg(unix)]
            // SAFETY: `kill` touches no memory.
            Resource::Process(id) => _ = unsafe { libc::kill(*id as libc::pid_t, libc::SIGTERM) },
            #[cfg(not(unix))]
            Resource::Process(_) => {}
            Resource::Unsaved(_) => {}
            // Another thread may still add a file to the directory.
            Resource::Path(path) if path.is_dir() => _ = (0..3).any(|_| fs::remove_dir_all(path).is_ok()),
            Resource::Path(path) => _ = fs::remove_file(path),
        }
    }
    registry
}

/// The lock is not held meanwhile, since saving needs temporary files.
#[cfg(unix)]
fn save_all() {
    let unsaved = |resource: &Resource| if let Resource::Unsaved(save) = resource { Some(save.clone()) } else { None };
    let savers: Vec<_> = registry().resources.values().filter_map(unsaved).collect();
    for save in savers {
        save();
    }
}

#[cfg(unix)]
fn watch_signals() -> io::Result<()> {
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};

    let mut signals = signal_hook::iterator::Signals::new([0; 0])?;
    let handle = signals.handle();
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            save_all();
            let _registry = release_all();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    // What `nohup` or a shell has told the command to ignore stays ignored.
    let is_heeded = |&signal: &libc::c_int| {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
    ending.into_iter().filter(is_heeded).try_for_each(|signal| handle.add_signal(signal))
}

impl Drop for Key {
    fn drop(&mut self) {
        registry().resources.remove(&self.0);
    }
}

impl<T> Deref for Guarded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guarded<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
