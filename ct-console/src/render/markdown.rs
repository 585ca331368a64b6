//! Markdown as a tree. HTML in it stays text, and an image becomes a link that loads nothing.

use super::{Node, WebAddress, highlight};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag};

/// Deeper nesting is flattened, since writing and drawing a tree both recurse.
const DEEPEST: usize = 24;

pub fn render(text: &str) -> Vec<Node> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // Each open tag, with the siblings that came before it.
    let (mut open, mut nodes) = (Vec::<(Tag, Vec<Node>)>::new(), Vec::new());
    let mut flattened = 0;
    for event in pulldown_cmark::TextMergeStream::new(Parser::new_ext(text, options)) {
        match event {
            Event::Start(_) if open.len() == DEEPEST => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => open.push((tag, std::mem::take(&mut nodes))),
            Event::End(_) => {
                let Some((tag, before)) = open.pop() else { continue };
                let children = std::mem::replace(&mut nodes, before);
                nodes.push(element(&tag, open.last().map(|(parent, _)| parent), children));
            }
            Event::Text(text) => match open.last() {
                Some((Tag::CodeBlock(kind), _)) => {
                    nodes.extend(highlight::code(&text, language(kind)))
                }
                _ if open.iter().any(|(tag, _)| matches!(tag, Tag::Link { .. })) => {
                    nodes.push(Node::Text(text.into_string()));
                }
                _ => nodes.extend(with_links(&text)),
            },
            Event::Code(code) => nodes.push(Node::text_in("code", &*code)),
            Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(Node::Text(text.into_string()))
            }
            Event::SoftBreak | Event::HardBreak => nodes.push(Node::Element("br", Vec::new())),
            Event::Rule => nodes.push(Node::Element("hr", Vec::new())),
            Event::TaskListMarker(done) => {
                nodes.push(Node::Text(if done { "☑ " } else { "☐ " }.into()))
            }
            _ => {}
        }
    }
    nodes
}

/// Plain text, in which only web addresses are special.
pub fn with_links(text: &str) -> Vec<Node> {
    let (mut nodes, mut done) = (Vec::new(), 0);
    for (start, href) in WebAddress::all_in(text) {
        nodes.push(Node::Text(text[done..start].to_owned()));
        done = start + href.as_str().len();
        nodes.push(Node::Link { href, children: vec![Node::Text(text[start..done].to_owned())] });
    }
    nodes.push(Node::Text(text[done..].to_owned()));
    nodes
}

fn language<'a>(kind: &'a CodeBlockKind) -> &'a str {
    match kind {
        CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or_default(),
        CodeBlockKind::Indented => "",
    }
}

fn element(tag: &Tag, parent: Option<&Tag>, mut children: Vec<Node>) -> Node {
    let name = match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            if children.is_empty() {
                children.push(Node::Text(dest_url.to_string()));
            }
            match WebAddress::parse(dest_url) {
                Some(href) => return Node::Link { href, children },
                None => "span",
            }
        }
        Tag::List(Some(start)) => return Node::NumberedList { start: *start, children },
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::HtmlBlock => "p.verbatim",
        // The page's own headings are above these.
        Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => "h3",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre.code",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell if parent == Some(&Tag::TableHead) => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    };
    Node::Element(name, children)
}

#[cfg(test)]
mod tests {
    fn json(markdown: &str) -> String {
        serde_json::to_string(&super::render(markdown)).unwrap()
    }

    #[test]
    fn only_web_addresses_become_links() {
        for target in ["javascript:alert(1)", "data:text/html,x", "//a.test", "/x", "file:///x"] {
            assert!(!json(&format!("[a]({target}) ![b]({target})")).contains("href"), "{target}");
        }
        assert!(json("(see https://a.test/x_1).").contains(r#""href":"https://a.test/x_1""#));
    }

    #[test]
    fn html_stays_text_and_nesting_is_bounded() {
        assert_eq!(json("a <img src=x>"), r#"[["p",["a ","<img src=x>"]]]"#);
        assert_eq!(json(&(">".repeat(50_000) + "a")).matches("blockquote").count(), super::DEEPEST);
    }
}
