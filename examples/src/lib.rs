//! Small programs to learn tstate from. The manual's Rust code is compiled and run as this package's doctests.

macro_rules! manual {
    ($($name:ident: $page:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $page))]
        mod $name {}
    )*};
}

manual! {
    readme: "README.md",
    actors: "docs/actors.md",
    cluster: "docs/cluster.md",
    collections: "docs/collections.md",
    formats: "docs/formats.md",
    front_ends: "docs/front-ends.md",
graphs: "docs/graphs.md",
    harness: "docs/harness.md",
    hunting: "docs/hunting.md",
    implementations: "docs/implementations.md",
    library: "docs/library.md",
    liveness: "docs/liveness.md",
    models: "docs/models.md",
    murphi: "docs/murphi.md",
    proofs: "docs/proofs.md",
    properties: "docs/properties.md",
    reductions: "docs/reductions.md",
    stateright: "docs/stateright.md",
    tlc: "docs/tlc.md",
    tutorial: "docs/tutorial.md",
}
