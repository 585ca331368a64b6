//! Turns what a person typed into the answers to a tool's questions.

use anyhow::{Result, bail, ensure};
use claude::permission_request::Question;
use serde_json::Value;

/// A label, a choice's number, several of them with commas where allowed, or the person's words.
pub fn one(question: &Question, typed: &str) -> Result<String> {
    let typed = typed.trim();
    ensure!(!typed.is_empty(), "the answer to {:?} is empty; give a choice", question.question);
    let choice = |word: &str| {
        let (word, options) = (word.trim(), &question.options);
        let named = options.iter().find(|choice| choice.label == word);
        let named = named.or(options.iter().find(|choice| choice.label.eq_ignore_ascii_case(word)));
        let numbered = || options.get(word.parse::<usize>().ok()?.checked_sub(1)?);
        named.or_else(numbered).map(|choice| choice.label.clone())
    };
    let several = || Some(typed.split(',').map(choice).collect::<Option<Vec<_>>>()?.join(", "));
    let chosen = choice(typed).or_else(|| question.several.then(several)?);
    Ok(chosen.unwrap_or_else(|| typed.to_owned()))
}

/// One answer as it is; several as a JSON list, or an object keyed by the questions.
pub fn all(questions: &[Question], message: Option<&str>) -> Result<Vec<String>> {
    let Some(message) = message else {
        bail!(
            "this request asks a question; give the answer after `allow`, or use `ct-mirror pending`"
        );
    };
    let parsed: Value = serde_json::from_str(message).unwrap_or_default();
    let answer = |(index, question): (usize, &Question)| {
        let typed = match parsed.get(index).or(parsed.get(&question.question)) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Number(number)) => number.to_string(),
            _ if questions.len() == 1 => message.to_owned(),
            _ => bail!(
                "{:?} has no answer; give a JSON list with one for each question",
                question.question
            ),
        };
        one(question, &typed)
    };
    questions.iter().enumerate().map(answer).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn labels_numbers_and_free_words_are_answers() {
        let options = json!([{"label": "Red"}, {"label": "1"}]);
        let input = json!({"questions": [
            {"question": "A?", "options": options},
            {"question": "B?", "options": options, "multiSelect": true},
        ]});
        let asked = claude::permission_request::questions("AskUserQuestion", &input);
        let answers = |message| super::all(&asked, Some(message)).map_err(drop);
        assert_eq!(answers(r#"["1", "red, 2"]"#).unwrap(), ["1", "Red, 1"]);
        assert_eq!(
            answers(r#"{"B?": "mauve, I think", "A?": 2}"#).unwrap(),
            ["1", "mauve, I think"]
        );
        assert!(answers("Red").is_err() && super::all(&asked, None).is_err());
    }
}
