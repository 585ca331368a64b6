//! The console's trees, as its page would show them.

use ct_console::render::Node;

/// None of these loads, runs or submits anything.
const TAGS: &str = "blockquote br code del em h3 h4 hr ins li p pre span strong table td th tr ul";

/// All the text. Panics on a tag or a link that outside text must not be able to make.
pub fn text_of(nodes: &[Node]) -> String {
    let text = |node: &Node| match node {
        Node::Text(text) => text.clone(),
        Node::Element(tag, children) => {
            assert!(TAGS.split(' ').any(|known| tag.split('.').next() == Some(known)), "{tag}");
            text_of(children)
        }
        Node::Link { href, children } => {
            assert_is_web_address(href.as_str());
            text_of(children)
        }
        Node::NumberedList { children, .. } => text_of(children),
    };
    nodes.iter().map(text).collect()
}

pub fn assert_is_web_address(href: &str) {
    let has_scheme = href.starts_with("http://") || href.starts_with("https://");
    assert!(has_scheme && !href.contains(|c: char| c.is_control() || c == ' '), "{href:?}");
}
