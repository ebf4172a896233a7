//! `classdef` and its sections. An `arguments` block declares its names as `properties` does, so it is read here too.

use super::Parser;
use crate::SyntaxKind::{self, *};

impl Parser<'_> {
    pub(super) fn class(&mut self) {
        let marker = self.start();
        self.closed_block(Self::class_header_and_sections);
        self.finish(marker, ClassDef);
    }

    fn class_header_and_sections(&mut self) {
        self.bump();
        self.attributes();
        self.dotted_name("the class's name");
        if self.at(Less) {
            let superclasses = self.start();
            self.bump();
            self.dotted_name("the name of a superclass");
            while self.eat(And) {
                self.dotted_name("the name of a superclass");
            }
            self.finish(superclasses, Superclasses);
        }
        self.end_statement();
        self.members(ClassDef, |parser| match parser.text() {
            "properties" => parser.declarations(PropertiesBlock),
            "methods" => parser.section(MethodsBlock, Self::method),
            "events" => parser.section(EventsBlock, |parser| parser.name("an event's name")),
            "enumeration" => parser.section(EnumerationBlock, Self::enumeration_member),
            _ => parser.expected("`properties`, `methods`, `events`, `enumeration` or `end`"),
        });
    }

    /// Whether this word opens a section, and is not a variable that happens to have its name.
    pub(super) fn at_section(&self, word: &str) -> bool {
        let line = &self.lexer.text[self.token.end..];
        self.at(Ident)
            && self.text() == word
            && match self.peek() {
                Newline | Semicolon | Comma => true,
                LParen => !line.lines().next().unwrap_or("").split('%').next().unwrap_or("").contains('='),
                _ => false,
            }
    }

    pub(super) fn declarations(&mut self, kind: SyntaxKind) {
        self.section(kind, Self::declaration);
    }

    fn section(&mut self, kind: SyntaxKind, member: fn(&mut Self)) {
        let marker = self.start();
        self.closed_block(|parser| {
            parser.bump_as(SectionKw, parser.token.end);
            parser.attributes();
            parser.members(kind, member);
        });
        self.finish(marker, kind);
    }

    fn members(&mut self, kind: SyntaxKind, member: fn(&mut Self)) {
        loop {
            self.skip_separators();
            let is_overrun = !matches!(kind, ClassDef | ArgumentsBlock) && self.at_next_section();
            if matches!(self.token.kind, EndKw | Eof) || is_overrun || !self.enter_line() {
                return;
            }
            let start = self.token.start;
            member(self);
            if !self.at_statement_end() && !self.at(EndKw) && !self.has_reached_new_line(start) {
                self.expected("the end of the line");
                self.skip_statement();
            }
        }
    }

    /// A member that lacks its `end` stops where the next one starts.
    fn has_reached_new_line(&self, from: usize) -> bool {
        self.token.start > from && self.lexer.indent_before(self.token.start).is_some()
    }

    fn attributes(&mut self) {
        if !self.at(LParen) {
            return;
        }
        let marker = self.start();
        self.open_paren();
        while matches!(self.token.kind, Ident | Not) {
            let attribute = self.start();
            self.eat(Not);
            self.name("an attribute");
            if self.eat(Equals) {
                self.expression();
            }
            self.finish(attribute, Attribute);
            self.eat(Comma);
        }
        self.close_paren(RParen, "an attribute or `)`");
        self.finish(marker, AttributeList);
    }

    /// `name (dimensions) class {validators} = default`, where only the name is required.
    fn declaration(&mut self) {
        let marker = self.start();
        if self.at(Not) {
            self.leaf(Name);
        } else {
            self.dotted_name("a name");
        }
        // `options.?Class` takes its fields from a class, and `name@class` is an older way to give the class.
        if self.eat(Dot) {
            self.expect(Question, "`?`");
        }
        self.eat(At);
        if self.at(LParen) {
            let dimensions = self.start();
            self.arguments();
            self.finish(dimensions, Dimensions);
        }
        while self.at(Ident) {
            self.dotted_name("a class name");
        }
        if self.at(LBrace) {
            let validators = self.start();
            self.matrix(RBrace, "`}`", CellExpr);
            self.finish(validators, Validators);
        }
        if self.eat(Equals) {
            self.expression();
        }
        self.finish(marker, Declaration);
    }

    fn method(&mut self) {
        if self.at(FunctionKw) {
            let outer = (self.functions_nest, self.some_function_ends);
            self.functions_nest = true;
            self.function();
            (self.functions_nest, self.some_function_ends) = outer;
            self.report_unended_function();
        } else {
            let marker = self.start();
            self.signature();
            self.finish(marker, MethodSignature);
            if self.recovering {
                self.rest_of_method();
            }
        }
    }

    /// Statements among the methods, which follow an `end` too many.
    fn rest_of_method(&mut self) {
        let marker = self.start();
        if !self.token.kind.is_keyword() || self.at_block_end() {
            self.skip_line();
        }
        self.nested(Self::statements);
        if self.at_end_of_inner_block() {
            self.bump();
        }
        self.finish(marker, Error);
    }

    fn enumeration_member(&mut self) {
        let marker = self.start();
        self.name("a member's name");
        if self.at(LParen) {
            self.arguments();
        }
        self.finish(marker, EnumerationMember);
    }
}
