//! Prints how many nanoseconds it takes to mask the text on stdin. The benchmark runs it, since its
//! own code is not optimised.

use std::io::{self, Write};
use std::time::Instant;

fn main() -> io::Result<()> {
    let text = io::read_to_string(io::stdin())?;
    let start = Instant::now();
    std::hint::black_box(plain::Masker::default().mask(&text));
    let took = start.elapsed();
    writeln!(io::stdout(), "{}", took.as_nanos())
}
