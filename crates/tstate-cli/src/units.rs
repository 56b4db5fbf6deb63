//! Counts, sizes, times and rates, as options give them and as reports show them.

use std::time::Duration;

/// `number` with its thousands set apart, as in `10,340,352`.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// `number` and its noun, as in `1 state` or `1,024 states`.
pub fn counted(number: u64, noun: &str) -> String {
    if number == 1 { format!("1 {noun}") } else { format!("{} {noun}s", grouped(number)) }
}

/// A count, whose digits may be set apart as in `1_000_000` or `1,000,000`.
pub fn parse_count(text: &str) -> Result<u64, String> {
    let in_threes = text.split(',').skip(1).all(|group| group.len() == 3);
    let count = text.replace([',', '_'], "").parse().ok().filter(|_| in_threes);
    count.ok_or_else(|| "write a whole number, such as 1000000".into())
}

/// A count, or `all`.
pub fn parse_most(text: &str) -> Result<usize, String> {
    let count = if text.eq_ignore_ascii_case("all") { Ok(u64::MAX) } else { parse_count(text) };
    count.map(|count| count.try_into().unwrap_or(usize::MAX)).map_err(|_| "write a whole number, or `all`".into())
}

pub fn parse_bytes(text: &str) -> Result<u64, String> {
    parse_size::parse_size(text).map_err(|_| "write a size such as 512MiB or 8GB".into())
}

/// A time. A bare number counts seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.ok_or_else(|| "write a time such as 90s, 10m or 1h30m".into())
}

pub fn bytes(bytes: u64) -> String {
    let units = ["KiB", "MiB", "GiB", "TiB"];
    match (bytes.max(1).ilog2() as usize / 10).min(units.len()) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}", bytes as f64 / 1024f64.powi(power as i32), units[power - 1]),
    }
}

pub fn time(time: Duration) -> String {
    match time.as_secs() {
        0 if time.as_millis() < 10 => format!("{:.1} ms", time.as_secs_f64() * 1e3),
        0 => format!("{} ms", time.as_millis()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// How many of `count` came in each second of `time`.
pub fn rate(count: u64, time: Duration) -> String {
    match count as f64 / time.as_secs_f64().max(1e-6) {
        rate @ 1e6.. => format!("{:.1} million", rate / 1e6),
        rate => grouped(rate as u64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_take_the_usual_spellings() {
        assert_eq!(["1000", "1_000", "1,000"].map(parse_count), [Ok(1000), Ok(1000), Ok(1000)]);
        assert!(["1,5", "1.5", "-1", ""].into_iter().all(|text| parse_count(text).is_err()));
        assert_eq!(["512MiB", "2 gb"].map(parse_bytes), [Ok(512 << 20), Ok(2_000_000_000)]);
        assert!(["90", "90s", "1m30s"].into_iter().all(|text| parse_time(text) == Ok(Duration::from_secs(90))));
        assert!(["-1", "nan", "soon"].into_iter().all(|text| parse_time(text).is_err()));
    }

    #[test]
    fn figures_get_a_fitting_unit() {
        assert_eq!([0, 1023, 1536, 5 << 30].map(bytes), ["0 B", "1023 B", "1.5 KiB", "5.0 GiB"]);
        let times = [2, 250, 1500, 61_000, 7_260_000].map(|millis| time(Duration::from_millis(millis)));
        assert_eq!(times, ["2.0 ms", "250 ms", "1.5 s", "1 min 1 s", "2 h 1 min"]);
    }
}
