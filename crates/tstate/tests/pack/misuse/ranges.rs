use tstate::Pack;

#[derive(Pack)]
struct Backwards(#[pack(min = 3, max = 2)] u8);

#[derive(Pack)]
struct TooWide(#[pack(max = 256)] u8);

fn main() {}
