//! The rules in which ansible-core 2.22 differs from 2.18. Code asks for a rule by name, and never compares versions.

use std::fmt;

/// What is said of a rule to users.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Description {
    /// Its name in reports and in the docs.
    pub name: &'static str,
    /// What 2.18 does.
    pub old: &'static str,
    /// What 2.22 does.
    pub new: &'static str,
    /// How to write a playbook so that both agree.
    pub advice: &'static str,
}

macro_rules! rules {
    ($($rule:ident $name:literal: $old:literal => $new:literal, $advice:literal;)*) => {
        /// One way in which ansible-core 2.22 differs from 2.18.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $new] $rule,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$rule),*];

            /// Its name, its two sides, and what to do about it.
            pub fn description(self) -> Description {
                match self {
                    $(Rule::$rule => Description { name: $name, old: $old, new: $new, advice: $advice },)*
                }
            }
        }
    };
}

rules! {
    NativeTypes "native-types": "A number that a template works out becomes text" => "It stays a number",
        "Convert it where it is used, with `| int` or `| string`. Quote file modes, as in `'0644'`";
    TextStaysText "text-stays-text": "Output that reads as a list, a dict or a boolean becomes one, as does `yes` in `set_fact`"
        => "Text stays text", "Build the value in one expression, as in `{{ [a, b] }}`, or convert it with `| bool` where it is used";
    NoneIsKept "none-is-kept": "A template that gives `none`, or prints nothing, gives empty text" => "It gives `none`",
        "Add `| default('', true)`, or an `else` branch that prints `{{ '' }}`";
    TuplesPrintAsLists "tuples-print-as-lists": "A tuple prints as `(1, 2)`" => "It prints as `[1, 2]`",
        "Convert it with `| list`, or `| map('list')`";
    StorableResults "storable-results": "`{{ range(3) }}` is a list, and `{{ x if false }}` is empty text" => "Both fail, and `default` does not replace the latter",
        "Add `| list` to `range`, and `else ''` to `if`";
    LazyContainers "lazy-containers": "One undefined entry makes a whole list or dict undefined, and `vars` is not templated"
        => "Each entry is templated when it is read", "Give the undefined entry a `default`, and use `lookup('vars', name)`";
    UndefinedPassesThrough "undefined-passes-through":
        "A filter or a lookup fails on an undefined value, and a test of type says false"
        => "Each gives an undefined value, which `default` replaces", "Put `| default(...)` or `is defined` first";
    OmitIsAValue "omit-is-a-value": "`omit` is text, dropped only from a task's arguments"
        => "It is dropped from every list, dict and text that a template gives",
        "Use `omit` only as the whole of an argument, and `select` or `reject` elsewhere";
    ResultsAreData "results-are-data": "Braces in a template's result are templated when it is next read"
        => "Only text that was written in a file is a template", "Use `lookup('vars', name)` rather than building a template";
    StrictConditionals "strict-conditionals": "A condition may be of any type, or empty"
        => "It must be true or false, unless `allow_broken_conditionals` is on",
        "Compare it, as in `x | length > 0`, or write `x | bool` or `x is truthy`";
    ConditionsAreExpressions "conditions-are-expressions": "A condition is templated, and the result evaluated"
        => "`{{ }}` may stand only around the whole of it, or within quotes", "Remove the braces, and join text with `~`";
    TypedHeaders "typed-headers": "A `#jinja2:` line may have unknown keys, and text for a boolean" => "Both fail",
        "Write `trim_blocks: True`, without quotes";
    ManagedIsAVariable "managed-is-a-variable": "In a template file, `ansible_managed` is always the setting"
        => "A variable of that name wins", "Give the variable and the setting the same text";
    LateFilterNames "late-filter-names": "An unknown filter fails even in a branch that is not taken"
        => "It fails when it is called", "Remove the unknown filter";
    StricterPython "stricter-python": "`__setitem__` and `keys() - list` work" => "The first does nothing, and the second fails",
        "Use `update` and `difference`";
    FilterResults "filter-results":
        "`none | bool` is `none`; `type_debug` names Ansible's string classes; `strftime` knows the local zone; `pprint` sorts and folds"
        => "It is false; all text is `str`; `%Z` and `%z` are empty unless `utc` is set; it does neither",
        "Write `| default(false, true) | bool`, `is string`, and `utc=true`";
    VaultsAreText "vaults-are-text": "A `!vault` value is no `string`, and `to_yaml` writes it encrypted"
        => "It is a `string`, and `to_yaml` writes it in clear", "Write `| string` for clear text, and `| vault` for a vault";
    HostvarsOmitLocalhost "hostvars-omit-localhost": "A loop over `hostvars` includes the implicit localhost"
        => "It does not", "Loop over `groups.all`";
    UndefinedIsMarked "undefined-is-marked": "`debug` prints `VARIABLE IS NOT DEFINED!`, and a name keeps its braces"
        => "Both show `<< error 1 - ... >>` in place of what is undefined", "Give the variable a `default`";
    DebugTakesExpressions "debug-takes-expressions": "In `debug`'s `var`, a backslash stands for itself"
        => "It is an escape, as in `when`", "Use `msg`";
    ResultKeys "result-keys": "A loop's result has `skipped: false`, items have `invocation`, and `finished` is 0 or 1"
        => "Those two keys are gone, `finished` is a boolean, and results gain `failed`, `exception`, `ansible_parsed`, `changed_when_result` and `break_when_result`",
        "Use the tests `is skipped`, `is failed` and `is finished`";
    LoopsOutliveErrors "loops-outlive-errors": "A template's error in one item ends the loop, and one in the label fails the item"
        => "The other items still run, and the label gets a warning", "Give the variable a `default`";
    MappingIsOneItem "mapping-is-one-item": "`with_items` over a dict gives its keys" => "It gives the dict, as one item",
        "Add `| list` for the keys, or use `with_dict`";
    IgnoreErrorsIsTemplated "ignore-errors-is-templated":
        "A template in `ignore_errors` counts as true if `when` or the loop fails" => "It counts as what it gives, and a loop is ignored if any item is",
        "Mend the condition or the loop";
    SecretsAreRedacted "secrets-are-redacted": "Only `no_log` hides values"
        => "What comes from a vault, a private prompt, a `no_log` option or the `password` lookup shows as `$REDACTED$`",
        "Do not read secrets from a run's output";
    ConsoleOutput "console-output": "Retries count down to 1, a hidden item is `None`, diffs keep carriage returns, and a failure has one line"
        => "They count down to 0, it is `(censored due to no_log)`, diffs drop them, and `[ERROR]` comes first", "Read `--events` rather than the console";
    IniInFolders "ini-in-folders": "`*.ini` in an inventory folder is ignored" => "It is read",
        "Set `inventory_ignore_extensions`, or rename the file";
    StrayWordsFailLate "stray-words-fail-late": "Words that are no `key=value`, as in `debug: msg=a b`, stop the playbook from loading"
        => "They fail the task, if it runs", "Quote the value";
    NullKeysTakeDefault "null-keys-take-default": "In `keyed_groups`, `none` makes a group's name end in `None`"
        => "It counts as empty, and so takes `default_value`", "Add `| default('', true)`";
    MarkedIniIsRefused "marked-ini-is-refused": "An INI inventory that has a byte order mark before a section is read here"
        => "It is passed over with a warning", "Save the file without the mark";
    RoleErrorsAreRescuable "role-errors-are-rescuable": "A missing `tasks_from` of `include_role` ends the run"
        => "It fails the host, unless `rescuable` is false", "Name a file that exists";
    ConnectionOptions "connection-options":
        "`ansible_private_key`, `ansible_ssh_password_mechanism`, `ansible_sudo_chdir` and `ansible_local_become_success_timeout` mean nothing"
        => "They are options of the connection and of `become`", "Rename the variable, if it is your own";
    ErrorWording "error-wording": "An error's `msg` has 2.18's phrases" => "It has 2.22's, and most start with `Task failed:`",
        "Test `rc` or `is failed` rather than the words";
    NewerModules "newer-modules":
        "A text option that is `none` takes its default; `tempfile` takes a `/` in `prefix`, and `getent` an empty `split`; a remote `copy` gives its top folder `mode`; check mode skips `assemble`"
        => "It is empty; both fail; the folder gets `directory_mode`; it predicts", "Use `omit` for a default, and `path` for the folder";
    StricterLookups "stricter-lookups": "`first_found` passes over a number, and `csvfile` takes any `col` if the key is missing"
        => "Both fail", "Give each a value of its type";
    FirstFoundFollowsAction "first-found-follows-action": "Outside a loop, the `first_found` lookup searches `files`"
        => "It searches `templates` or `vars` if the task's action has that word", "Give it `paths`";
    PlayKeywordsAreStrict "play-keywords-are-strict": "A play's name may hold an undefined variable, and `run_once` may be `omit`"
        => "Both end the run", "Give the variable a `default`";
    KeywordsAreNames "keywords-are-names": "`set_fact` refuses Python's keywords as names, such as `class`"
        => "It refuses only `true`, `false`, `none` and `not`", "Choose another name";
    ArgumentTemplatesMerge "argument-templates-merge": "A template after the action takes the place of one in `args`"
        => "It is laid over it", "Join them with `combine`";
    IniLiteralsArePlain "ini-literals-are-plain": "In an INI inventory `(1, 2)` is a tuple, and here `{1, 2}` is text"
        => "Both are lists", "Write `[1, 2]`";
    SaltsAreEncoded "salts-are-encoded": "`password_hash` and the `password` lookup take a salt as it is"
        => "They derive another from it, so the same password gets another hash", "Store the hash, or use `update_password: on_create`";
    LoneValuesEndNoLine "lone-values-end-no-line": "A template file keeps its last line break"
        => "One that prints only a number, a list or the like, or nothing, loses it", "Add `| string`";
    TermsAreIterated "terms-are-iterated": "To `nested` and `together`, text or a number is a list of one"
        => "Text gives its letters, and a number fails", "Put it in brackets";
    LinePatternsMatchText "line-patterns-match-text": "In `lineinfile`, `\\w` matches only ASCII" => "It matches any letter",
        "Spell out the class, as in `[A-Za-z0-9_]`";
}

/// The rules that are in force. The default is none of them, as in ansible-core 2.18.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules(u64);

impl Rules {
    /// Those of ansible-core 2.22.
    pub const NEWEST: Rules = Rules((1 << Rule::ALL.len()) - 1);

    /// Whether `rule` is in force.
    pub fn has(self, rule: Rule) -> bool {
        self.0 & (1 << rule as u8) != 0
    }

    /// The same rules, less one.
    pub fn without(self, rule: Rule) -> Rules {
        Rules(self.0 & !(1 << rule as u8))
    }
}

/// A release of ansible-core to stand in for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    minor: u32,
    revision: u32,
}

impl Release {
    /// The default.
    pub const OLDEST: Release = Release { minor: 18, revision: 19 };
    /// The latest whose rules are known.
    pub const NEWEST: Release = Release { minor: 22, revision: 0 };

    /// Reads `2.19` or `2.19.3`. `None` for anything else, and for a release outside the known ones.
    pub fn parse(text: &str) -> Option<Release> {
        let rest = text.trim().strip_prefix("2.")?;
        let (minor, revision) = rest.split_once('.').map_or((rest, None), |(minor, revision)| (minor, Some(revision)));
        let minor = minor.parse().ok().filter(|minor| (Self::OLDEST.minor..=Self::NEWEST.minor).contains(minor))?;
        let usual = if minor == Self::OLDEST.minor { Self::OLDEST.revision } else { 0 };
        Some(Release { minor, revision: revision.map_or(Some(usual), |revision| revision.parse().ok())? })
    }

    /// Its major, minor and revision numbers.
    pub fn numbers(&self) -> [u32; 3] {
        [2, self.minor, self.revision]
    }

    /// Every release from 2.19 on gets the newest rules.
    pub fn rules(&self) -> Rules {
        if self.minor == Self::OLDEST.minor { Rules::default() } else { Rules::NEWEST }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}.{}", self.minor, self.revision)
    }
}

#[test]
fn only_known_releases_parse() {
    let parsed = |text| Release::parse(text).map(|release| (release.to_string(), release.rules()));
    assert_eq!(parsed("2.18"), Some(("2.18.19".into(), Rules::default())));
    assert_eq!(parsed("2.20.3"), Some(("2.20.3".into(), Rules::NEWEST)));
    for unknown in ["2.17", "2.23", "2.2", "3.18", "2.19.x", "2.", ""] {
        assert_eq!(parsed(unknown), None, "{unknown}");
    }
}
