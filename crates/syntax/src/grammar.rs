//! Parses an outline with tree-sitter-bash, and sorts its commands into steps and functions.

use crate::block::{Block, Command, Function, Step};
use crate::outline::{Outline, Token};
use crate::scanner::{Nesting, Reader};
use crate::{Compound, Result, Unreadable::Malformed};
use std::iter::Peekable;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::vec;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub fn parse(outline: Outline, source: &str, reader: &mut Reader) -> Result<Block> {
    let commands = outline.commands.into_iter().peekable();
    let mut sorter = Sorter { source, tokens: &outline.tokens, commands, reader };
    let mut block = Block::new();
    if !matches!(outline.text.as_str(), "" | "w " | "w ; ") {
        let tree = tree(&outline.text, sorter.reader)?;
        sorter.sort(tree.root_node(), &mut block)?;
    }
    sorter.take_before(usize::MAX, &mut block);
    Ok(block)
}

fn tree(outline: &str, reader: &mut Reader) -> Result<Tree> {
    let deadline = reader.deadline;
    // Recovering from an error is the slowest thing that the parser does, and of no use here.
    let mut progress = |state: &ParseState| match state.has_error() {
        false if std::time::Instant::now() < deadline => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let parser = reader.parser.get_or_insert_with(|| {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits");
        parser
    });
    let tree = parser.parse_with_options(
        &mut |at, _| outline.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut progress)),
    );
    parser.reset();
    reader.in_time()?;
    tree.filter(|tree| !tree.root_node().has_error()).ok_or(Malformed)
}

struct Sorter<'a> {
    source: &'a str,
    tokens: &'a [Token],
    commands: Peekable<vec::IntoIter<(usize, Command)>>,
    reader: &'a mut Reader,
}

impl Nesting for Sorter<'_> {
    fn reader(&mut self) -> &mut Reader {
        self.reader
    }
}

impl Sorter<'_> {
    /// Moves the functions below `parent`, and the commands before each, into `block`.
    fn sort(&mut self, parent: Node, block: &mut Block) -> Result<()> {
        let mut cursor = parent.walk();
        let mut sources = Vec::new();
        for statement in parent.named_children(&mut parent.walk()) {
            // A long list is a deep tree, so it is flattened without recursion.
            let mut pending = vec![statement];
            while let Some(node) = pending.pop() {
                match node.kind() {
                    "list" => {
                        let first = pending.len();
                        pending.extend(node.named_children(&mut cursor));
                        pending[first..].reverse();
                        continue;
                    }
                    "word" | "variable_name" | "extglob_pattern" => continue,
                    "command" => {}
                    "function_definition" => {
                        let certain = node == statement && parent.kind() == "program";
                        let branch = if node == statement { parent } else { node }.end_byte();
                        self.function(node, certain, branch, block)?;
                    }
                    _ => self.deeper(|sorter| sorter.sort(node, block))?,
                }
                if self.reader.compounds.is_some() {
                    sources.push(self.source_of(node));
                }
            }
        }
        if let Some(compounds) = &mut self.reader.compounds {
            compounds.extend(Compound::new(self.source, &sources));
        }
        Ok(())
    }

    fn function(
        &mut self,
        node: Node,
        certain: bool,
        branch: usize,
        block: &mut Block,
    ) -> Result<()> {
        self.take_before(node.start_byte(), block);
        let name = self.commands.next().and_then(|(_, mut header)| header.words.pop());
        let mut body = Block::new();
        self.deeper(|sorter| sorter.sort(node, &mut body))?;
        self.take_before(node.end_byte(), &mut body);
        let name = name.ok_or(Malformed)?.text;
        block.push(Step::Define(Rc::new(Function { name, body, certain, branch })));
        Ok(())
    }

    fn take_before(&mut self, end: usize, block: &mut Block) {
        let is_before = |(token, _): &(usize, Command)| self.tokens[*token].at < end;
        while let Some((token, mut command)) = self.commands.next_if(is_before) {
            // A group's redirects all hang on one token, which must not be copied for each.
            if !command.words.is_empty() || !command.assignments.is_empty() {
                command.source = self.source[self.tokens[token].source.clone()].to_owned();
            }
            block.push(Step::Run(command));
        }
    }

    fn source_of(&self, node: Node) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.at <= node.start_byte()) - 1;
        let last = self.tokens.partition_point(|token| token.at < node.end_byte()) - 1;
        self.tokens[first].source.start..self.tokens[last].source.end
    }
}
