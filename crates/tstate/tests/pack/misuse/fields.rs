use tstate::Pack;

struct Forgotten;

#[derive(Pack)]
struct State {
    seen: std::collections::HashSet<u8>,
    speed: f64,
    own: Forgotten,
    #[pack(max = 3)]
    name: String,
}

fn main() {}
