//! What the machine can give this process.

use std::fs;
use std::path::Path;

/// A worker's stack. It is as much as a main thread usually has, so that a model behaves the same on both.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// The address space that the C library's allocator sets aside for each thread.
const ARENA_BYTES: u64 = 64 << 20;

/// The memory that this process could take now, within the limits of its cgroups and of `ulimit`.
pub fn available_memory_bytes() -> Option<u64> {
    let free = sysinfo::System::new().ok().map(|mut system| {
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        system.available_memory()
    });
    let in_groups = left_in_groups(&read("/proc/self/cgroup"), Path::new("/sys/fs/cgroup"));
    let threads = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let mappable = left_to_map(&read("/proc/self/limits"), &read("/proc/self/status"), threads);
    [free.filter(|&bytes| bytes > 0), in_groups, mappable].into_iter().flatten().min()
}

/// If `directory` is itself in memory, how much a file there can take beside a search of `search_bytes`.
pub fn spill_room_bytes(directory: &Path, search_bytes: u64) -> Option<u64> {
    is_in_memory(directory).then(available_memory_bytes)?.map(|bytes| (bytes / 10 * 9).saturating_sub(search_bytes))
}

#[cfg(target_os = "linux")]
fn is_in_memory(directory: &Path) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    let system = directory.ancestors().find_map(|existing| rustix::fs::statfs(Path::new(".").join(existing)).ok());
    system.is_some_and(|system| matches!(system.f_type as u32, TMPFS | RAMFS))
}

#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}

/// A file that the system lacks sets no limit.
fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// The number that follows `label` at the start of a line.
fn number_after(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// The least that any group around this process has left. `groups` lists them, and they are mounted at `root`.
fn left_in_groups(groups: &str, root: &Path) -> Option<u64> {
    let left_in_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, limit, usage, prefix) = match controllers {
            "" => (root.into(), "memory.max", "memory.current", ""),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
            _ => return None,
        };
        let left = |group: &Path| {
            let file = |name| read(root.join(group).join(name));
            let limit = number_after(&file(limit), "")?;
            // The file cache is given back under pressure. Other jobs' memory and files in tmpfs are not.
            let stat = file("memory.stat");
            let cached = ["active_file ", "inactive_file "].map(|list| number_after(&stat, &format!("{prefix}{list}")));
            let taken = number_after(&file(usage), "")?.saturating_sub(cached.into_iter().flatten().sum());
            Some(limit.saturating_sub(taken))
        };
        Path::new(group).ancestors().filter_map(left).min()
    };
    groups.lines().filter_map(left_in_line).min()
}

/// What `ulimit -v` and `ulimit -d` leave. They count all that is mapped, such as stacks, arenas and the unused ends of
/// slabs and vectors, and going past them aborts the process.
fn left_to_map(limits: &str, status: &str, threads: u64) -> Option<u64> {
    let left = |(limit, used)| Some(number_after(limits, limit)?.saturating_sub(number_after(status, used)? << 10));
    let left = [("Max address space", "VmSize:"), ("Max data size", "VmData:")].into_iter().filter_map(left).min()?;
    let left = left.saturating_sub(threads * STACK_BYTES as u64);
    Some(left - (left / 8 + (threads + 2) * ARENA_BYTES).min(left / 3 * 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_leaves_what_no_job_in_it_has_taken() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("user/job/memory.max", "max\n"),
            ("user/job/memory.current", "10\n"),
            ("user/memory.max", "1000\n"),
            ("user/memory.current", "900\n"),
            ("user/memory.stat", "anon 300\nfile 600\nshmem 400\ninactive_file 150\nactive_file 50\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.usage_in_bytes", "450\n"),
            ("memory/memory.stat", "active_file 1\ntotal_inactive_file 20\ntotal_active_file 5\n"),
        ];
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        assert_eq!(left_in_groups("0::/user/job\n", root.path()), Some(300));
        assert_eq!(left_in_groups("4:memory:/seen/from/outside\n3:cpu:/user\n0::/\n", root.path()), Some(75));
        assert_eq!(left_in_groups("0::/other\n", root.path()), None);
    }
}
