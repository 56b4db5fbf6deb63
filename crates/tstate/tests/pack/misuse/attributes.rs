use tstate::Pack;

#[derive(Pack)]
struct UnknownOption(#[pack(bits = 3)] u8);

#[derive(Pack)]
struct Twice(#[pack(max = 3, max = 4)] u8);

#[derive(Pack)]
struct NoValue(#[pack(max)] u8);

#[derive(Pack)]
struct Bare(#[pack] u8);

#[derive(Pack)]
#[pack(max = 3)]
struct OnTheType(u8);

#[derive(Pack)]
enum OnAVariant {
    #[pack(max = 3)]
    Count(u8),
}

#[derive(Pack)]
enum Never {}

#[derive(Pack)]
union Overlap {
    byte: u8,
}

fn main() {}
