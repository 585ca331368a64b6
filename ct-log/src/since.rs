//! The value of `--since`.

use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp, ZonedDateTime};
use std::time::SystemTime;

pub fn parse(text: &str) -> Result<SystemTime, &'static str> {
    let time = before(&ZonedDateTime::now(), text.trim());
    time.and_then(|time| time.try_into().ok())
        .ok_or("give an age such as 10m, 2h or 3d, or a time such as 14:30 or 2027-01-31")
}

/// A time with no zone is local. A time of day is the last time that the clock showed it.
fn before(now: &ZonedDateTime, text: &str) -> Option<Timestamp> {
    let local = |time: DateTime| time.to_zoned_datetime(now.time_zone().clone()).ok();
    let time = match text {
        "today" => now.start_of_day().ok()?,
        "yesterday" => now.yesterday().ok()?.start_of_day().ok()?,
        _ => {
            if let Ok(exact) = text.parse::<Timestamp>() {
                return Some(exact);
            } else if let Ok(date) = text.parse::<DateTime>() {
                local(date)?
            } else if let Ok(clock) = Time::strptime("%H:%M", text).or(Time::strptime("%T", text)) {
                let today = local(now.date().to_datetime(clock))?;
                if today <= *now { today } else { today.yesterday().ok()? }
            } else {
                now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?
            }
        }
    };
    Some(time.timestamp())
}

#[cfg(test)]
mod tests {
    #[test]
    fn ages_and_local_times_are_read() {
        let now = "2027-01-31T12:00:00+02:00[+02:00]".parse().unwrap();
        let read = |text| super::before(&now, text).map(|time| time.to_string());
        for (text, wanted) in [
            ("10m", "2027-01-31T09:50:00Z"),
            ("1h30m", "2027-01-31T08:30:00Z"),
            ("2 days ago", "2027-01-29T10:00:00Z"),
            ("today", "2027-01-30T22:00:00Z"),
            ("9:30", "2027-01-31T07:30:00Z"),
            ("14:30", "2027-01-30T12:30:00Z"),
            ("2027-01-02", "2027-01-01T22:00:00Z"),
            ("2027-01-02 08:00", "2027-01-02T06:00:00Z"),
            ("2027-01-02T08:00:00.000Z", "2027-01-02T08:00:00Z"),
        ] {
            assert_eq!(read(text).as_deref(), Some(wanted), "{text}");
        }
        for bad in ["", "10", "soon", "25:00", "99999999y"] {
            assert_eq!(read(bad), None, "{bad}");
        }
    }
}
