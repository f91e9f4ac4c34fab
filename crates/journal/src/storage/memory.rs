//! Storage in memory that fails on demand, the same way for the same seed.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::volume::{Change, File, Folder, Node, Shared, enter};
use super::{Listed, Lock, ReadFile, Storage, WriteFile};

/// A simulated disk that holds one log, at first empty. Clones share the disk.
#[derive(Clone)]
pub struct MemoryStorage(Shared<Machine>);

struct Machine {
    root: Node,
    random: ChaCha8Rng,
    locks: BTreeSet<String>,
    /// Counts crashes. A handle from before the last one is dead.
    life: u64,
    operations: u64,
    fail_from_operation: u64,
    fails_next_sync: bool,
}

impl Machine {
    /// Every mutating operation starts here.
    fn operate(&mut self) -> io::Result<()> {
        self.operations += 1;
        if self.operations >= self.fail_from_operation {
            return Err(io::Error::other("simulated disk failure"));
        }
        Ok(())
    }

    fn parent<'a>(&self, path: &'a str) -> io::Result<(Shared<Folder>, &'a str)> {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok((self.root.find(parent)?.folder()?, name))
    }

    fn add(&self, path: &str, node: Node) -> io::Result<()> {
        let (folder, name) = self.parent(path)?;
        enter(&folder).change(Change { remove: None, add: Some((name.to_owned(), node)) });
        Ok(())
    }

    fn restart(&mut self) {
        self.locks.clear();
        self.life += 1;
        (self.fail_from_operation, self.fails_next_sync) = (u64::MAX, false);
    }
}

impl MemoryStorage {
    pub fn new(seed: u64) -> Self {
        Self::holding(Node::Folder(Shared::default()), ChaCha8Rng::seed_from_u64(seed))
    }

    fn holding(root: Node, random: ChaCha8Rng) -> Self {
        let locks = BTreeSet::new();
        let machine = Machine {
            root,
            random,
            locks,
            life: 0,
            operations: 0,
            fail_from_operation: u64::MAX,
            fails_next_sync: false,
        };
        Self(Arc::new(Mutex::new(machine)))
    }

    /// Tears or loses what was not synced, and then acts as [`Self::kill_process`].
    pub fn power_loss(&self) {
        let machine = &mut *enter(&self.0);
        machine.root.lose_power(&mut machine.random);
        machine.restart();
    }

    /// Releases locks, kills handles and ends failures. Unsynced writes stay, still unsynced.
    pub fn kill_process(&self) {
        enter(&self.0).restart();
    }

    /// Fails the `nth` mutating operation from now (1 is the next) and all after it, until a power
    /// loss or a kill. The first append to fail may write a part of its bytes.
    pub fn fail_after(&self, nth: u64) {
        let mut machine = enter(&self.0);
        machine.fail_from_operation = machine.operations.saturating_add(nth.max(1));
    }

    /// As [`Self::fail_after`], from the next sync of a file on.
    pub fn fail_next_sync(&self) {
        enter(&self.0).fails_next_sync = true;
    }

    /// How many mutating operations have been tried.
    pub fn operations(&self) -> u64 {
        enter(&self.0).operations
    }

    /// A separate disk that holds, fully synced, what a reader of this one sees now.
    #[must_use]
    pub fn deep_copy(&self) -> Self {
        let machine = enter(&self.0);
        Self::holding(machine.root.copy(false), machine.random.clone())
    }

    /// A separate disk that holds only what has been synced on this one.
    #[must_use]
    pub fn synced_copy(&self) -> Self {
        let machine = enter(&self.0);
        Self::holding(machine.root.copy(true), machine.random.clone())
    }

    /// The content of a file.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = enter(&self.0).root.find(path)?.file()?;
        Ok(enter(&file).bytes.clone())
    }

    /// Tells later whether the file that is now at `path` still has a name or a handle.
    pub fn watch(&self, path: &str) -> io::Result<impl Fn() -> bool + use<>> {
        let file = Arc::downgrade(&enter(&self.0).root.find(path)?.file()?);
        Ok(move || file.strong_count() > 0)
    }

    /// Flips a bit in place, counting from the lowest bit of the file's first byte.
    pub fn flip_bit(&self, path: &str, bit: usize) -> io::Result<()> {
        let file = enter(&self.0).root.find(path)?.file()?;
        *enter(&file).bytes.get_mut(bit / 8).ok_or(ErrorKind::UnexpectedEof)? ^= 1 << (bit % 8);
        Ok(())
    }

    fn handle<T>(&self, machine: &Machine, target: T) -> Handle<T> {
        Handle { machine: Arc::clone(&self.0), life: machine.life, target }
    }
}

impl Storage for MemoryStorage {
    fn describe(&self, path: &str) -> String {
        format!("memory:/{path}")
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Listed>> {
        let folder = enter(&self.0).root.find(directory)?.folder()?;
        let listed = |(name, node): (&String, &Node)| Listed {
            name: name.clone(),
            is_directory: matches!(node, Node::Folder(_)),
        };
        Ok(enter(&folder).names.iter().map(listed).collect())
    }

    fn create_directory(&self, path: &str) -> io::Result<()> {
        let mut machine = enter(&self.0);
        machine.operate()?;
        match machine.root.find(path) {
            Ok(node) => node.folder().map(drop),
            Err(_) => machine.add(path, Node::Folder(Shared::default())),
        }
    }

    fn sync_directory(&self, path: &str) -> io::Result<()> {
        let mut machine = enter(&self.0);
        machine.operate()?;
        enter(&*machine.root.find(path)?.folder()?).sync();
        Ok(())
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn ReadFile>> {
        let machine = enter(&self.0);
        Ok(Box::new(self.handle(&machine, machine.root.find(path)?.file()?)))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn WriteFile>> {
        let mut machine = enter(&self.0);
        machine.operate()?;
        let file = Shared::<File>::default();
        machine.add(path, Node::File(Arc::clone(&file)))?;
        Ok(Box::new(self.handle(&machine, file)))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut machine = enter(&self.0);
        machine.operate()?;
        let node = machine.root.find(from)?;
        let ((folder, old), (target, new)) = (machine.parent(from)?, machine.parent(to)?);
        if !Arc::ptr_eq(&folder, &target) {
            return Err(ErrorKind::CrossesDevices.into());
        }
        if let Ok(Node::Folder(_)) = machine.root.find(to) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        enter(&folder).change(Change { remove: Some(old.into()), add: Some((new.into(), node)) });
        Ok(())
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        let mut machine = enter(&self.0);
        machine.operate()?;
        machine.root.find(path)?;
        let (folder, name) = machine.parent(path)?;
        enter(&folder).change(Change { remove: Some(name.to_owned()), add: None });
        Ok(())
    }

    fn try_lock(&self, path: &str) -> io::Result<Option<Box<dyn Lock>>> {
        let mut machine = enter(&self.0);
        if !machine.locks.insert(path.to_owned()) {
            return Ok(None);
        }
        Ok(Some(Box::new(MemoryLock(self.handle(&machine, path.to_owned())))))
    }
}

struct Handle<T> {
    machine: Shared<Machine>,
    life: u64,
    target: T,
}

impl<T> Handle<T> {
    fn machine(&self) -> io::Result<MutexGuard<'_, Machine>> {
        Some(enter(&self.machine))
            .filter(|machine| machine.life == self.life)
            .ok_or_else(|| io::Error::other("the handle died in a simulated crash"))
    }
}

impl ReadFile for Handle<Shared<File>> {
    fn size_bytes(&self) -> io::Result<u64> {
        let _alive = self.machine()?;
        Ok(enter(&self.target).bytes.len() as u64)
    }

    fn read_exact_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let _alive = self.machine()?;
        let file = enter(&self.target);
        io::Read::read_exact(&mut file.bytes.get(offset as usize..).unwrap_or_default(), buffer)
    }
}

impl WriteFile for Handle<Shared<File>> {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut machine = self.machine()?;
        let outcome = machine.operate();
        let written = match outcome {
            Ok(()) => bytes.len(),
            Err(_) if machine.operations > machine.fail_from_operation => 0,
            Err(_) => machine.random.random_range(0..=bytes.len()),
        };
        enter(&self.target).bytes.extend_from_slice(&bytes[..written]);
        outcome
    }

    fn sync(&mut self) -> io::Result<()> {
        let mut machine = self.machine()?;
        if std::mem::take(&mut machine.fails_next_sync) {
            machine.fail_from_operation = machine.operations;
        }
        machine.operate()?;
        let mut file = enter(&self.target);
        file.synced_bytes = file.bytes.len();
        Ok(())
    }
}

struct MemoryLock(Handle<String>);

impl Lock for MemoryLock {
    fn is_held(&self) -> bool {
        self.0.machine().is_ok()
    }
}

impl Drop for MemoryLock {
    fn drop(&mut self) {
        if let Ok(mut machine) = self.0.machine() {
            machine.locks.remove(&self.0.target);
        }
    }
}
