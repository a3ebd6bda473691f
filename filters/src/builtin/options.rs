//! What becomes of each option that Ansible has for a native filter or test.

use understudy_compat::{Text, Value};

use crate::error::{Result, fail};

/// The names of some filters or tests, and their options. Spaces part the words.
struct Options {
    names: &'static str,
    /// The function itself binds these.
    honoured: &'static str,
    /// These cannot change a result here, and are dropped.
    harmless: &'static str,
    refused: &'static str,
}

const fn honours(names: &'static str, honoured: &'static str) -> Options {
    Options { names, honoured, harmless: "", refused: "" }
}

impl Options {
    const fn drops(self, harmless: &'static str) -> Options {
        Options { harmless, ..self }
    }

    const fn refuses(self, refused: &'static str) -> Options {
        Options { refused, ..self }
    }
}

/// Most of what is refused takes a Python function, or is in Ansible's docs but not in its code.
const OPTIONS: &[Options] = &[
    honours("attr", "name"),
    honours("b64decode b64encode", "encoding urlsafe"),
    honours("batch", "linecount fill_with"),
    honours("center", "width"),
    honours("checksum sha1", "").refuses("hash_func"),
    honours("combinations permutations", "r").refuses("set_size list_size"),
    honours("combine", "recursive list_merge"),
    honours("comment", "style decoration beginning end newline prefix prefix_count postfix postfix_count"),
    honours("d default", "default_value boolean"),
    honours("dict2items items2dict", "key_name value_name"),
    honours("dictsort", "case_sensitive by reverse"),
    honours("difference intersect symmetric_difference union", "b"),
    honours("extract", "container morekeys"),
    honours("filesizeformat", "binary"),
    honours("flatten", "levels skip_nulls"),
    honours("float", "default"),
    honours("from_json", "strict profile")
        .refuses("cls object_hook object_pairs_hook parse_float parse_int parse_constant"),
    honours("groupby", "attribute default case_sensitive"),
    honours("hash", "hashtype"),
    honours("human_readable", "isbits unit"),
    honours("human_to_bytes", "default_unit isbits"),
    honours("indent", "width first blank"),
    honours("int", "default base"),
    honours("join", "d attribute"),
    honours("log root", "base"),
    honours("mandatory", "msg"),
    honours("mask_secrets", "mask_placeholder"),
    honours("register_secret", "validation_action"),
    honours("max min unique", "case_sensitive attribute"),
    honours("password_hash", "hashtype salt salt_size rounds ident"),
    honours("pow", "y"),
    honours("product", "repeat"),
    honours("random", "start step seed"),
    honours("regex_escape", "re_type"),
    honours("regex_findall regex_search", "regex multiline ignorecase"),
    honours("regex_replace", "pattern replacement ignorecase multiline count mandatory_count"),
    honours("rekey_on_member", "key duplicates"),
    honours("relpath", "start"),
    honours("replace", "old new count"),
    honours("round", "precision method"),
    honours("shuffle", "seed"),
    honours("slice", "slices fill_with"),
    honours("sort", "reverse case_sensitive attribute"),
    honours("split", "sep maxsplit"),
    honours("strftime", "second utc"),
    honours("subelements", "subelements skip_missing"),
    honours("sum", "attribute start"),
    honours("ternary", "true_val false_val none_val"),
    honours("to_datetime", "format"),
    honours(
        "to_json to_nice_json",
        "indent sort_keys ensure_ascii separators allow_nan skipkeys vault_to_text preprocess_unsafe profile",
    )
    .drops("check_circular")
    .refuses("cls default"),
    honours(
        "to_yaml to_nice_yaml",
        "indent width default_flow_style sort_keys explicit_start explicit_end canonical default_style line_break version",
    )
    .drops("encoding")
    .refuses("allow_unicode stream tags"),
    honours("to_uuid", "namespace"),
    honours("tojson", "indent"),
    honours("trim", "chars"),
    honours("truncate", "length killwords end leeway"),
    honours("unvault", "secret vault_id").drops("vaultid"),
    honours("urldecode", "encoding errors"),
    honours("urlize", "trim_url_limit nofollow target rel extra_schemes"),
    honours("urlsplit", "query").drops("alias"),
    honours("vault", "secret salt vault_id wrap_object vaultid"),
    honours("wordwrap", "width break_long_words wrapstring break_on_hyphens"),
    honours("xmlattr", "autospace"),
    honours("zip", "strict"),
    honours("zip_longest", "fillvalue"),
    honours("contains", "value"),
    honours("divisibleby", "num"),
    honours("falsy truthy", "convert_bool"),
    honours("in", "seq"),
    honours("is_same_file same_file", "f2"),
    honours("issubset issuperset subset superset", "b"),
    honours("match search regex", "pattern ignorecase multiline match_type"),
    honours("sameas", "other"),
    honours("uri url", "schemes"),
    honours("version version_compare", "version operator strict version_type"),
];

fn has(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Where a filter or a test stands in the table, if it has options.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row(Option<usize>);

impl Row {
    pub(super) fn of(name: &str) -> Row {
        Row(OPTIONS.iter().position(|options| has(options.names, name)))
    }

    /// The named arguments less the harmless ones. `None` if that is all of them.
    pub(super) fn screen(self, function: &str, named: &[(Text, Value)]) -> Result<Option<Vec<(Text, Value)>>> {
        let Some(options) = self.0.map(|row| &OPTIONS[row]) else { return Ok(None) };
        if let Some((name, _)) = named.iter().find(|(name, _)| has(options.refused, name)) {
            let others = if options.honoured.is_empty() { "none".into() } else { options.honoured.replace(' ', ", ") };
            fail!("{function}() does not support the option '{name}'. Its options are: {others}");
        }
        let is_harmless = |(name, _): &&(Text, Value)| has(options.harmless, name);
        Ok(named.iter().find(is_harmless).map(|_| named.iter().filter(|it| !is_harmless(it)).cloned().collect()))
    }
}

#[cfg(test)]
mod tests {
    use understudy_compat::{Dict, json};

    use super::*;
    use crate::{Templar, Templates};

    /// `tests/differential/options.py` records the names.
    #[test]
    fn every_option_of_ansible_is_in_the_table() {
        let recorded = json::parse(include_str!("../../tests/option_names.json")).unwrap();
        for (name, theirs) in ["filter", "test"].iter().flat_map(|kind| recorded.get(kind).unwrap().as_dict().unwrap())
        {
            let ours = &OPTIONS[Row::of(&name.to_string()).0.unwrap_or_else(|| panic!("{name} has no row"))];
            for option in theirs.as_list().unwrap().iter().map(Value::to_string) {
                assert!(
                    [ours.honoured, ours.harmless, ours.refused].iter().any(|it| has(it, &option)),
                    "{name}: {option}"
                );
            }
        }
    }

    #[test]
    fn each_function_binds_the_options_that_it_honours() {
        let (templates, variables) = (Templates::default(), Dict::new());
        let is_unknown = |name: &str, option: &str| {
            let apply = if crate::filter_names().contains(&name) { "|" } else { "is" };
            // A password's hash takes seconds, and its options are bound before its input is read.
            let text = if name == "password_hash" { "1" } else { "'a'" };
            [text, "[1]", "1", "{}"].iter().any(|input| {
                let result =
                    Templar::new(&templates, &variables).expression(&format!("{input} {apply} {name}({option}=1)"));
                result.is_err_and(|error| error.to_string().contains("keyword argument"))
            })
        };
        for (options, name) in OPTIONS.iter().flat_map(|row| row.names.split(' ').map(move |name| (row, name))) {
            assert!(is_unknown(name, "no_such_option"), "{name}");
            for option in options.honoured.split_whitespace().chain(options.harmless.split_whitespace()) {
                assert!(!is_unknown(name, option), "{name}: {option}");
            }
        }
    }
}
