//! Drops an interactive shell's job notices, which the same command in a script would not print.

use crate::protocol::Notices;

const ENDINGS: [&str; 10] = [
    "done",
    "exit",
    "terminated",
    "killed",
    "hangup",
    "interrupt",
    "aborted",
    "broken",
    "segmentation",
    "user",
];

pub fn without_notices(text: String, notices: Notices) -> String {
    if notices.started_after.is_none() && !notices.finished {
        return text;
    }
    let kept = text.split_inclusive('\n').map(|line| {
        // A notice may follow output that had no last newline.
        let mut starts = line.match_indices('[').map(|(start, _)| start);
        starts
            .find(|&start| is_notice(&line[start..], notices))
            .map_or(line, |start| &line[..start])
    });
    kept.collect()
}

fn is_notice(text: &str, notices: Notices) -> bool {
    let text = text.trim_end();
    let digits = text[1..].bytes().take_while(u8::is_ascii_digit).count();
    let Some(rest) = text[1 + digits..].strip_prefix(']').filter(|_| digits > 0) else {
        return false;
    };
    if let Some(before) = notices.started_after {
        // R prints `[1] 25` too, but a new process id is above a recent one, or has wrapped.
        let is_new = |pid: u32| pid >= 300 && (pid > before || before - pid > 16_384);
        if rest.starts_with([' ', '\t'])
            && rest.split_whitespace().all(|pid| pid.parse().is_ok_and(is_new))
        {
            return true;
        }
    }
    let state = rest.trim_start_matches([' ', '+', '-']);
    let word = state.split([' ', '(']).next().unwrap_or_default();
    notices.finished
        && rest.len() - state.len() >= 3
        && ENDINGS.iter().any(|ending| word.eq_ignore_ascii_case(ending))
        && state.contains("  ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notices_go_and_lookalikes_stay() {
        let notices = Notices { started_after: Some(5000), finished: true };
        let kept = "[1] 25\n[2] Done with  it\n[3/4] done\n";
        let text =
            format!("[1] 5003\n{kept}abc[1]+  Done      sleep 1\n[2]  - exit 1     false\nd\n");
        assert_eq!(without_notices(text.clone(), notices), format!("{kept}abcd\n"));
        assert_eq!(without_notices(text.clone(), Notices::default()), text);
    }
}
