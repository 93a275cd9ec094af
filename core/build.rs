//! Parses the packs, so that the command need not at each start. It writes each one's tree as a constant.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use granit_parser::{Event, Parser, ScalarStyle};

type Built<T> = Result<T, Box<dyn Error>>;

/// The expressions for the nodes up to the end of the list, map or file that has begun.
fn nodes<'t, E: Error + 'static, S>(
    events: &mut impl Iterator<Item = Result<(Event<'t>, S), E>>,
    anchors: &mut HashMap<usize, String>,
) -> Built<Vec<String>> {
    let mut all = Vec::new();
    while let Some((event, _)) = events.next().transpose()? {
        let anchor = event.anchor_id();
        let node = match event {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value == "true" => "Tree::True".into(),
            Event::Scalar { value, .. } => format!("Tree::Text({value:?})"),
            Event::Alias { anchor_id, .. } => anchors[&anchor_id].clone(),
            Event::SequenceStart { .. } => format!("Tree::List(&[{}])", nodes(events, anchors)?.join(", ")),
            Event::MappingStart { .. } => format!("Tree::Map(&[{}])", pairs(&nodes(events, anchors)?)?),
            _ => continue,
        };
        anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        all.push(node);
    }
    Ok(all)
}

fn pairs(keys_and_values: &[String]) -> Built<String> {
    let pair = |[key, value]: &[String; 2]| {
        let key = key.strip_prefix("Tree::Text(").and_then(|key| key.strip_suffix(')')).ok_or("a key is not text")?;
        Ok(format!("({key}, {value}),"))
    };
    keys_and_values.as_chunks().0.iter().map(pair).collect()
}

fn main() -> Built<()> {
    println!("cargo::rerun-if-changed=packs");
    for entry in Path::new("packs").read_dir()? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "yaml") {
            continue;
        }
        let text = std::fs::read_to_string(&path)?;
        let rules = text.split("\nexamples:").next().unwrap_or_default();
        let tree = nodes(&mut Parser::new_from_str(rules), &mut HashMap::new())?.concat();
        let file = path.with_extension("rs");
        std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join(file.file_name().unwrap_or_default()), tree)?;
    }
    Ok(())
}
