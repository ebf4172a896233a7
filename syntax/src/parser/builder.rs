//! Builds the green tree bottom-up, and knows how deep it has grown.

use rowan::{GreenNode, GreenToken, Language, NodeOrToken};

use crate::budgets::RECENT_TOKENS;
use crate::{Matlab, SyntaxKind};

/// Where a node will start. One marker may be finished several times, which wraps the earlier node in the later.
#[derive(Clone, Copy)]
pub(super) struct Marker(usize);

pub(super) struct Builder {
    elements: Vec<NodeOrToken<GreenNode, GreenToken>>,
    heights: Vec<u32>,
    /// Most tokens repeat, and sharing them saves both the allocation and the memory.
    recent: Vec<Option<GreenToken>>,
}

impl Builder {
    pub fn new() -> Self {
        Self { elements: Vec::new(), heights: Vec::new(), recent: vec![None; RECENT_TOKENS] }
    }

    pub fn marker(&self) -> Marker {
        Marker(self.elements.len())
    }

    pub fn token(&mut self, kind: SyntaxKind, text: &str) {
        let kind = Matlab::kind_to_raw(kind);
        let hash = text.bytes().take(6).fold(text.len(), |hash, byte| hash.wrapping_mul(31) + usize::from(byte));
        let token = match &mut self.recent[hash % RECENT_TOKENS] {
            Some(token) if token.kind() == kind && token.text() == text => token.clone(),
            slot => slot.insert(GreenToken::new(kind, text)).clone(),
        };
        self.elements.push(NodeOrToken::Token(token));
        self.heights.push(0);
    }

    /// Wraps everything since `marker` in a node, and returns that node's height.
    pub fn node(&mut self, marker: Marker, kind: SyntaxKind) -> u32 {
        let node = GreenNode::new(Matlab::kind_to_raw(kind), self.elements.drain(marker.0..));
        let height = self.heights.drain(marker.0..).max().unwrap_or(0) + 1;
        self.elements.push(NodeOrToken::Node(node));
        self.heights.push(height);
        height
    }

    pub fn into_root(self) -> GreenNode {
        GreenNode::new(Matlab::kind_to_raw(SyntaxKind::File), self.elements)
    }
}
