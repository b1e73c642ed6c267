//! The MIME multipart envelope in which Amazon Linux takes several kinds of user data.

use mail_parser::{MessageParser, MimeHeaders};
use regex_lite::Regex;

use crate::formats::document;

pub const NODE_CONFIG: &str = "application/node.eks.aws";
pub const SCRIPT: &str = "text/x-shellscript";

/// The kinds of part that are known by how they begin.
const BEGINNINGS: [(&str, &str); 3] =
    [("#!", SCRIPT), ("#cloud-config", "text/cloud-config"), ("#cloud-boothook", "text/cloud-boothook")];

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub content_type: String,
    pub content: String,
}

impl Part {
    pub fn new(content_type: &str, content: impl Into<String>) -> Self {
        Self { content_type: content_type.to_owned(), content: content.into() }
    }

    /// The parts of what a user supplied, or what was expected instead.
    pub fn all_in(supplied: &str) -> Result<Vec<Self>, &'static str> {
        let text = supplied.trim_start();
        if let Some((_, content_type)) = BEGINNINGS.iter().find(|(beginning, _)| text.starts_with(beginning)) {
            return Ok(vec![Self::new(content_type, text)]);
        }
        if document(text).is_ok_and(|document| document["kind"] == "NodeConfig") {
            return Ok(vec![Self::new(NODE_CONFIG, text)]);
        }
        // No node reads a message inside a message, and the parser loses its place after one.
        if Regex::new(r"(?i)message\W+(rfc822|global)|multipart\W+digest").is_ok_and(|inner| inner.is_match(text)) {
            return Err("a MIME document with no message/rfc822 or multipart/digest inside it");
        }
        let message = MessageParser::default().parse(text).filter(|message| message.root_part().is_multipart());
        let expected = "a script that begins with #!, a #cloud-config, a NodeConfig or a MIME multipart document";
        let leaves = message.iter().flat_map(|message| &message.parts).filter(|part| !part.is_multipart());
        let parts = leaves.map(|part| {
            let kind = part.content_type().and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
            let content = str::from_utf8(part.contents()).map_err(|_| "a MIME document whose parts are all text")?;
            Ok(Self::new(kind.as_deref().unwrap_or("text/plain"), content))
        });
        parts.collect::<Result<Vec<_>, _>>().and_then(|parts| if parts.is_empty() { Err(expected) } else { Ok(parts) })
    }
}

/// The document, or nothing if there are no parts.
pub fn envelop(parts: &[Part]) -> Option<String> {
    let lookalikes = parts.iter().flat_map(|Part { content, .. }| {
        content.match_indices("--part").map(|(start, found)| &content[start + found.len()..])
    });
    let dashes = lookalikes.map(|rest| 1 + rest.len() - rest.trim_start_matches('-').len()).max();
    let boundary = format!("part{}", "-".repeat(dashes.unwrap_or_default()));
    let body = parts.iter().map(|Part { content_type, content }| {
        let needs_charset = !content.is_ascii() && !content_type.contains("charset");
        let charset = if needs_charset { "; charset=\"utf-8\"" } else { "" };
        format!("--{boundary}\nContent-Type: {content_type}{charset}\n\n{}\n\n", content.trim_end_matches('\n'))
    });
    let head = format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"{boundary}\"\n\n");
    (!parts.is_empty()).then(|| format!("{head}{}--{boundary}--\n", body.collect::<String>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_looks_like_the_end_of_the_document_stays_a_part() {
        let parts =
            [Part::new(SCRIPT, "#!/bin/sh\n--part--\n--part-\necho é\n"), Part::new(NODE_CONFIG, "kind: NodeConfig\n")];
        assert_eq!(Part::all_in(&envelop(&parts).unwrap()).unwrap(), parts);
    }

    #[test]
    fn a_message_inside_a_document_is_refused() {
        let part = "--B\nContent-Type: message/rfc822\n\ntext\n";
        let document = format!("Content-Type: multipart/mixed; boundary=B\n\n{part}{part}--B--\n");
        assert!(Part::all_in(&document).unwrap_err().contains("no message/rfc822"));
    }

    #[test]
    fn supplied_text_is_known_by_its_form() {
        let kind = |text| Part::all_in(text).map(|parts| parts[0].content_type.clone());
        assert_eq!(kind("\n#!/bin/bash\ntrue").unwrap(), SCRIPT);
        assert_eq!(kind("#cloud-config\npackages: [jq]").unwrap(), "text/cloud-config");
        assert_eq!(kind("---\nkind: NodeConfig").unwrap(), NODE_CONFIG);
        assert!(kind("echo no interpreter").unwrap_err().starts_with("a script that begins with #!"));
    }
}
