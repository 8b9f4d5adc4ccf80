// Every kernel is a flat list of threads, in rows of workgroups because one row is limited.

const GROUP: u32 = 64u;

struct Thread {
    @builtin(global_invocation_id) place: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

fn number_of(thread: Thread) -> u32 {
    return thread.place.y * thread.groups.x * GROUP + thread.place.x;
}

