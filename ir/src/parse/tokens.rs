//! Splits LLVM IR into tokens, and steps through them.

/// A word, a number, a string, a name with its sigil, one mark, or the end of a line.
#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    pub(super) text: &'t str,
    pub(super) line: usize,
}

/// The line and the problem.
pub(super) type Parsed<T> = Result<T, (usize, String)>;

pub(super) const END_OF_LINE: &str = "\n";

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.$-+\\".contains(c);
    let mut all = Vec::new();
    for (line, whole) in (1..).zip(text.lines()) {
        let mut rest = whole.trim_start();
        while let Some(first) = rest.chars().next().filter(|first| *first != ';') {
            let has_sigil = "%@!#".contains(first) || rest.starts_with("c\"");
            let (sigil, body) = rest.split_at(usize::from(has_sigil));
            let length = match body.strip_prefix('"') {
                Some(inner) => inner.find('"').map_or(body.len(), |end| end + 2),
                None => body.find(|c| !is_word(c)).unwrap_or(body.len()),
            };
            let (text, after) = rest.split_at((sigil.len() + length).max(first.len_utf8()));
            all.push(Token { text, line });
            rest = after.trim_start();
        }
        all.push(Token { text: END_OF_LINE, line });
    }
    all
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    rest: &'t [Token<'t>],
    line: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(rest: &'t [Token<'t>]) -> Self {
        Self { rest, line: rest.first().map_or(1, |first| first.line) }
    }

    /// The token so many places on, or nothing at the end.
    pub(super) fn ahead(&self, places: usize) -> &'t str {
        self.rest.get(places).map_or("", |token| token.text)
    }

    pub(super) fn peek(&self) -> &'t str {
        self.ahead(0)
    }

    pub(super) fn take(&mut self) -> &'t str {
        let Some((first, rest)) = self.rest.split_first() else { return "" };
        (self.rest, self.line) = (rest, first.line);
        first.text
    }

    /// Takes the next token if it is `wanted`.
    pub(super) fn eat(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && !self.take().is_empty()
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Parsed<()> {
        let found = self.take();
        if found == wanted { Ok(()) } else { self.refuse(found) }
    }

    /// Takes the next token if it is a `T`.
    pub(super) fn maybe<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.peek().parse().ok().inspect(|_| _ = self.take())
    }

    pub(super) fn parse<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let found = self.take();
        found.parse().or_else(|_| self.refuse(found))
    }

    pub(super) fn is_at_end_of_line(&self) -> bool {
        matches!(self.peek(), END_OF_LINE | "")
    }

    /// Moves to the start of the next line.
    pub(super) fn skip_line(&mut self) {
        while !matches!(self.take(), END_OF_LINE | "") {}
    }

    pub(super) fn skip_line_ends(&mut self) {
        while self.eat(END_OF_LINE) {}
    }

    /// Skips what stands in parentheses here, if anything does.
    pub(super) fn skip_parentheses(&mut self) {
        let mut depth = usize::from(self.eat("("));
        while depth > 0 && !self.is_at_end_of_line() {
            match self.take() {
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
    }

    /// Items with commas between them, up to and including `end`.
    pub(super) fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut all = Vec::new();
        while !self.eat(end) {
            if !all.is_empty() {
                self.expect(",")?;
            }
            all.push(item(self)?);
        }
        Ok(all)
    }

    pub(super) fn refuse<T>(&self, found: &str) -> Parsed<T> {
        Err(match found {
            END_OF_LINE | "" => (self.line, "the line ends too soon".into()),
            _ => (self.line, format!("`{found}` is outside the part of LLVM IR that is read here")),
        })
    }
}
