//! What the machine can give this process.

/// The memory that this process could take now, within its cgroup's limit.
pub fn available_memory_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let this = sysinfo::ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(this, false, sysinfo::ProcessRefreshKind::nothing().without_tasks());
        system.process(pid)?.cgroup_limits()
    });
    // The group's file cache is given back under pressure, so only its resident memory counts as taken.
    let in_group = group.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(in_group)).filter(|&bytes| bytes > 0)
}
