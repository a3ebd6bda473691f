//! What the crates offered in each release, from rustdoc's listing. It passes by compiling: add lines, and change none.
#![allow(unused, clippy::all)]

use {
    understudy_compat as compat, understudy_engine as engine, understudy_filters as filters,
    understudy_modules as modules,
};

#[rustfmt::skip]
mod b24c569 {
    use super::{compat, engine, filters, modules};

    fn f1(a: &[u8]) { let _: String = compat::binary::to_text(a); }
    fn f2(a: &str) { let _: Vec<u8> = compat::binary::to_bytes(a); }
    fn f3(a: &compat::Value, b: &str) { let _: Result<compat::Value, String> = compat::convert::to_type(a, b); }
    use compat::ini::Sections as _;
    use compat::ini::BadLine as _;
    fn f4(compat::ini::BadLine { line, problem }: &compat::ini::BadLine) { let _: (&usize, &&'static str, ) = (line, problem, ); }
    fn f5(a: compat::ini::BadLine) -> impl Send + Sync + std::fmt::Debug { a }
    use compat::ini::Dialect as _;
    fn f6(compat::ini::Dialect { keeps_case, has_bare_keys, is_data }: &compat::ini::Dialect) { let _: (&bool, &bool, &bool, ) = (keeps_case, has_bare_keys, is_data, ); }
    fn f7(a: compat::ini::Dialect, b: &str) { let _: String = compat::ini::Dialect::key(a, b); }
    fn f8(a: compat::ini::Dialect) -> impl Send + Sync + Clone + Default { a }
    fn f9(a: &str) { let _: Result<compat::ini::Sections, compat::ini::BadLine> = compat::ini::parse(a); }
    fn f10(a: &str, b: compat::ini::Dialect) { let _: Result<compat::ini::Sections<Option<String>>, compat::ini::BadLine> = compat::ini::parse_as(a, b); }
    fn f11(a: &str) { let _: _ = compat::ini::lines(a); }
    use compat::json::Error as _;
    fn f12(compat::json::Error { message, line, column, offset }: &compat::json::Error) { let _: (&&'static str, &usize, &usize, &usize, ) = (message, line, column, offset, ); }
    fn f13(a: compat::json::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use compat::json::Style as _;
    fn f14(compat::json::Style { indent, sort_keys, ascii, separators }: &compat::json::Style) { let _: (&Option<usize>, &bool, &bool, &Option<(String, String)>, ) = (indent, sort_keys, ascii, separators, ); }
    fn f15() { let _: compat::json::Style = compat::json::Style::nice(); }
    fn f16(a: compat::json::Style) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    fn f17(a: &str) { let _: Result<compat::Value, compat::json::Error> = compat::json::parse(a); }
    fn f18(a: &compat::Value, b: &compat::json::Style) { let _: String = compat::json::dump(a, b); }
    fn f19(a: &str) { let _: Option<compat::Value> = compat::literal::parse(a); }
    fn f20(a: &str) { let _: Option<compat::Value> = compat::literal::parse_with_json_words(a); }
    fn f21(a: &str) { let _: Option<String> = compat::literal::unescape(a); }
    fn f22(a: &str, b: &str) { let _: bool = compat::pattern::fnmatch(a, b); }
    use compat::pattern::Error as _;
    fn f24(a: compat::pattern::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use compat::pattern::Flags as _;
    fn f25(compat::pattern::Flags { ignore_case, multiline, dot_all }: &compat::pattern::Flags) { let _: (&bool, &bool, &bool, ) = (ignore_case, multiline, dot_all, ); }
    fn f26(a: compat::pattern::Flags) -> impl Send + Sync + Clone + std::fmt::Debug + Default + PartialEq { a }
    use compat::pattern::Pattern as _;
    fn f28(a: &str) { let _: Result<compat::pattern::Pattern, compat::pattern::Error> = compat::pattern::Pattern::new(a); }
    fn f29(a: &str, b: compat::pattern::Flags) { let _: Result<compat::pattern::Pattern, compat::pattern::Error> = compat::pattern::Pattern::with_flags(a, b); }
    fn f30(a: &compat::pattern::Pattern) { let _: &str = compat::pattern::Pattern::as_str(a); }
    fn f31(a: &compat::pattern::Pattern) { let _: usize = compat::pattern::Pattern::group_count(a); }
    fn f32(a: &compat::pattern::Pattern, b: &str) { let _: bool = compat::pattern::Pattern::is_match(a, b); }
    fn f33(a: &compat::pattern::Pattern, b: &str) { let _: bool = compat::pattern::Pattern::matches_start(a, b); }
    fn f34<'t>(a: &compat::pattern::Pattern, b: &'t str) { let _: Option<compat::pattern::Match<'t>> = compat::pattern::Pattern::search(a, b); }
    fn f35<'t>(a: &compat::pattern::Pattern, b: &'t str) { let _: _ = compat::pattern::Pattern::find_all(a, b); }
    fn f36<'t>(a: &compat::pattern::Pattern, b: &'t str, c: usize) { let _: Vec<Option<&'t str>> = compat::pattern::Pattern::split(a, b, c); }
    fn f37(a: &compat::pattern::Pattern, b: &str, c: &str, d: usize) { let _: Result<(String, usize), compat::pattern::Error> = compat::pattern::Pattern::sub(a, b, c, d); }
    fn f38(a: &compat::pattern::Pattern, b: &str) { let _: Option<usize> = compat::pattern::Pattern::group_index(a, b); }
    fn f39(a: compat::pattern::Pattern) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use compat::pattern::Match as _;
    fn f41<'t>(a: &compat::pattern::Match<'t>) { let _: &'t str = compat::pattern::Match::as_str(a); }
    fn f42<'t>(a: &compat::pattern::Match<'t>) { let _: std::ops::Range<usize> = compat::pattern::Match::range(a); }
    fn f43<'t>(a: &compat::pattern::Match<'t>, b: usize) { let _: Option<std::ops::Range<usize>> = compat::pattern::Match::span(a, b); }
    fn f44<'t>(a: &compat::pattern::Match<'t>, b: usize) { let _: Option<&'t str> = compat::pattern::Match::group(a, b); }
    fn f45<'t>(a: &compat::pattern::Match<'t>, b: &str) { let _: Option<&'t str> = compat::pattern::Match::named(a, b); }
    fn f46<'t>(a: &compat::pattern::Match<'t>) { let _: _ = compat::pattern::Match::groups(a); }
    fn f47<'t>(a: &compat::pattern::Match<'t>, b: &str) { let _: Result<String, compat::pattern::Error> = compat::pattern::Match::expand(a, b); }
    fn f48(a: &str) { let _: String = compat::pattern::escape(a); }
    use compat::shell::Error as _;
    fn f49(a: &compat::shell::Error) { use compat::shell::Error as E; match a { E::OpenQuote { .. } | E::OpenEscape { .. } => {} } }
    fn f50(a: compat::shell::Error) -> impl Send + Sync + Clone + std::fmt::Debug + PartialEq + std::fmt::Display { a }
    fn f51(a: &str) { let _: Result<Vec<String>, compat::shell::Error> = compat::shell::split(a); }
    fn f52(a: &str) { let _: Result<Vec<String>, compat::shell::Error> = compat::shell::split_with_comments(a); }
    fn f53(a: &str) { let _: String = compat::shell::quote(a); }
    use compat::split::Error as _;
    fn f55(a: compat::split::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    fn f56(a: &str) { let _: Result<Vec<String>, compat::split::Error> = compat::split::split_args(a); }
    fn f57(a: &str, b: bool) { let _: Result<compat::Dict, compat::split::Error> = compat::split::parse_kv(a, b); }
    fn f58(a: &str) { let _: &str = compat::split::unquote(a); }
    use compat::vault::Error as _;
    fn f59(a: &compat::vault::Error) { use compat::vault::Error as E; match a { E::NotEncrypted { .. } | E::UnknownCipher { .. } | E::Malformed { .. } | E::NotHex { .. } | E::WrongPassword { .. } => {} } }
    fn f60(a: compat::vault::Error) -> impl Send + Sync + Clone + std::fmt::Debug + PartialEq + std::fmt::Display { a }
    fn f61(a: &[u8]) { let _: bool = compat::vault::is_encrypted(a); }
    fn f62(a: &[u8]) { let _: Option<String> = compat::vault::vault_id(a); }
    fn f63(a: &[u8], b: &[u8]) { let _: Result<Vec<u8>, compat::vault::Error> = compat::vault::decrypt(a, b); }
    fn f64(a: &[u8], b: &[u8], c: Option<&str>) { let _: String = compat::vault::encrypt(a, b, c); }
    fn f65(a: &[u8], b: &[u8], c: Option<&str>, d: &[u8]) { let _: String = compat::vault::encrypt_with_salt(a, b, c, d); }
    use compat::yaml::Flow as _;
    fn f66(a: &compat::yaml::Flow) { use compat::yaml::Flow as E; match a { E::Never { .. } | E::Leaves { .. } | E::Always { .. } => {} } }
    fn f67(a: compat::yaml::Flow) -> impl Send + Sync + Clone + std::fmt::Debug + Default + PartialEq { a }
    use compat::yaml::Style as _;
    fn f68(compat::yaml::Style { indent, width, flow, keep_order, ascii, explicit_start, explicit_end, canonical, scalar_style, literal_lines }: &compat::yaml::Style) { let _: (&Option<usize>, &Option<usize>, &compat::yaml::Flow, &bool, &bool, &bool, &bool, &bool, &Option<char>, &bool, ) = (indent, width, flow, keep_order, ascii, explicit_start, explicit_end, canonical, scalar_style, literal_lines, ); }
    fn f69(a: compat::yaml::Style) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    fn f70(a: &compat::Value, b: &compat::yaml::Style) { let _: String = compat::yaml::dump(a, b); }
    fn f71(a: &str, b: &compat::yaml::Tags<'_>) { let _: Result<compat::yaml::Node, compat::yaml::Error> = compat::yaml::parse(a, b); }
    fn f72(a: &str, b: &compat::yaml::Tags<'_>) { let _: Result<Vec<compat::yaml::Node>, compat::yaml::Error> = compat::yaml::parse_all(a, b); }
    use compat::yaml::Node as _;
    fn f73(compat::yaml::Node { line, column, kind }: &compat::yaml::Node) { let _: (&u32, &u32, &compat::yaml::Kind, ) = (line, column, kind, ); }
    fn f74(a: &compat::yaml::Node) { let _: compat::Value = compat::yaml::Node::to_value(a); }
    fn f75(a: compat::yaml::Node) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use compat::yaml::Kind as _;
    fn f76(a: &compat::yaml::Kind) { use compat::yaml::Kind as E; match a { E::Scalar { .. } | E::Sequence { .. } | E::Mapping { .. } => {} } }
    fn f77(a: compat::yaml::Kind) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use compat::yaml::Tags as _;
    fn f78<'a>(compat::yaml::Tags { vault, on_duplicate_key, on_plain_scalar }: &compat::yaml::Tags<'a>) { let _: (&Option<&'a dyn Fn(&str) -> compat::Value>, &Option<&'a dyn Fn(&compat::yaml::Node)>, &Option<&'a dyn Fn(&compat::yaml::Node)>, ) = (vault, on_duplicate_key, on_plain_scalar, ); }
    use compat::yaml::Error as _;
    fn f79(compat::yaml::Error { message, is_past_limit, line, column }: &compat::yaml::Error) { let _: (&String, &bool, &u32, &u32, ) = (message, is_past_limit, line, column, ); }
    fn f80(a: compat::yaml::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use compat::Dict as _;
    fn f82() { let _: compat::Dict = compat::Dict::new(); }
    fn f83(a: &compat::Dict) { let _: usize = compat::Dict::len(a); }
    fn f84(a: &compat::Dict) { let _: bool = compat::Dict::is_empty(a); }
    fn f85(a: &compat::Dict, b: &str) { let _: Option<&compat::Value> = compat::Dict::get(a, b); }
    fn f86(a: &compat::Dict, b: &compat::Value) { let _: Option<&compat::Value> = compat::Dict::get_key(a, b); }
    fn f87(a: &mut compat::Dict, b: &str) { let _: Option<&mut compat::Value> = compat::Dict::get_mut(a, b); }
    fn f88(a: &compat::Dict, b: &str) { let _: Option<&str> = compat::Dict::get_str(a, b); }
    fn f89(a: &compat::Dict, b: &str) { let _: bool = compat::Dict::is_true(a, b); }
    fn f90(a: &compat::Dict, b: &str) { let _: bool = compat::Dict::contains(a, b); }
    fn f91(a: &mut compat::Dict, b: impl Into<compat::Value>, c: impl Into<compat::Value>) { let _: Option<compat::Value> = compat::Dict::insert(a, b, c); }
    fn f92(a: &mut compat::Dict, b: &str, c: impl Into<compat::Value>) { let _: () = compat::Dict::set_default(a, b, c); }
    fn f93(a: &mut compat::Dict, b: &str) { let _: Option<compat::Value> = compat::Dict::remove(a, b); }
    fn f94(a: &mut compat::Dict, b: &compat::Value) { let _: Option<compat::Value> = compat::Dict::remove_key(a, b); }
    fn f95(a: &mut compat::Dict, b: impl FnMut(&compat::Value, &compat::Value) -> bool) { let _: () = compat::Dict::retain(a, b); }
    fn f96(a: &mut compat::Dict, b: &compat::Dict) { let _: () = compat::Dict::update(a, b); }
    fn f97(a: &compat::Dict) { let _: _ = compat::Dict::iter(a); }
    fn f98(a: &compat::Dict) { let _: _ = compat::Dict::keys(a); }
    fn f99(a: &compat::Dict) { let _: _ = compat::Dict::values(a); }
    fn f100(a: &compat::Dict) { let _: Vec<(&compat::Value, &compat::Value)> = compat::Dict::sorted(a); }
    fn f101(a: &compat::Dict) { let _: compat::Dict = compat::Dict::to_unsafe(a); }
    fn f102(a: compat::Dict) -> impl Send + Sync + Clone + std::fmt::Debug + Default + PartialEq { a }
    use compat::List as _;
    fn f104(a: &mut compat::List) { let _: &mut Vec<compat::Value> = compat::List::items_mut(a); }
    fn f105(a: &compat::List, b: &compat::Value) { let _: bool = compat::List::holds(a, b); }
    fn f106(a: compat::List) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    use compat::Object as _;
    use compat::ObjectError as _;
    fn f108(a: compat::ObjectError) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use compat::Flavor as _;
    fn f109(a: &compat::Flavor) { use compat::Flavor as E; match a { E::Plain { .. } | E::Written { .. } | E::Verbatim { .. } | E::Markup { .. } => {} } }
    fn f110(a: compat::Flavor) -> impl Send + Sync + Clone + std::fmt::Debug + Default + PartialEq { a }
    use compat::Text as _;
    fn f112(a: &compat::Text) { let _: &str = compat::Text::as_str(a); }
    fn f113(a: &compat::Text) { let _: bool = compat::Text::is_unsafe(a); }
    fn f114(a: &compat::Text) { let _: compat::Text = compat::Text::to_unsafe(a); }
    fn f115(a: &str) { let _: compat::Text = compat::Text::inert(a); }
    fn f116(a: &compat::Text) { let _: compat::Flavor = compat::Text::flavor(a); }
    fn f117(a: compat::Text, b: compat::Flavor) { let _: compat::Text = compat::Text::with_flavor(a, b); }
    fn f118(a: &compat::Text) { let _: bool = compat::Text::is_verbatim(a); }
    fn f119(a: &compat::Text) { let _: compat::Text = compat::Text::to_verbatim(a); }
    fn f120(a: &compat::Text) { let _: bool = compat::Text::is_template(a); }
    fn f121(a: compat::Text) -> impl Send + Sync + Clone + Default + PartialEq + std::fmt::Display + std::fmt::Debug { a }
    use compat::Timestamp as _;
    fn f122(compat::Timestamp { local, offset, has_time }: &compat::Timestamp) { let _: (&_, &_, &bool, ) = (local, offset, has_time, ); }
    fn f123(a: &compat::Timestamp, b: &str) { let _: String = compat::Timestamp::iso(a, b); }
    fn f124(a: &compat::Timestamp) { let _: i64 = compat::Timestamp::micros(a); }
    fn f125(a: compat::Timestamp) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use compat::Value as _;
    fn f126(a: &compat::Value) { use compat::Value as E; match a { E::None { .. } | E::Bool { .. } | E::Int { .. } | E::Float { .. } | E::Str { .. } | E::List { .. } | E::Tuple { .. } | E::Dict { .. } | E::Object { .. } | E::Undefined { .. } => {} } }
    fn f127(a: &compat::Value) { let _: String = compat::Value::repr(a); }
    fn f128(a: impl IntoIterator<Item = compat::Value>) { let _: compat::Value = compat::Value::tuple(a); }
    fn f129<T: compat::Object>(a: &compat::Value) { let _: Option<&T> = compat::Value::downcast(a); }
    fn f130(a: &compat::Value) { let _: bool = compat::Value::is_truthy(a); }
    fn f131(a: &compat::Value) { let _: Option<bool> = compat::Value::to_switch(a); }
    fn f132(a: &compat::Value) { let _: &'static str = compat::Value::type_name(a); }
    fn f133(a: &compat::Value) { let _: bool = compat::Value::is_none(a); }
    fn f134(a: &compat::Value) { let _: Option<&str> = compat::Value::as_str(a); }
    fn f135(a: &compat::Value) { let _: Option<i64> = compat::Value::as_i64(a); }
    fn f136(a: &compat::Value) { let _: Option<&[compat::Value]> = compat::Value::as_list(a); }
    fn f137(a: &compat::Value) { let _: &[compat::Value] = compat::Value::one_or_many(a); }
    fn f138(a: &compat::Value) { let _: Option<&compat::Dict> = compat::Value::as_dict(a); }
    fn f139(a: &mut compat::Value) { let _: Option<&mut compat::Dict> = compat::Value::as_dict_mut(a); }
    fn f140(a: &compat::Value, b: &str) { let _: Option<&compat::Value> = compat::Value::get(a, b); }
    fn f141(a: &compat::Value) { let _: bool = compat::Value::needs_templating(a); }
    fn f142(a: &compat::Value) { let _: bool = compat::Value::holds_unsafe(a); }
    fn f143(a: &compat::Value) { let _: bool = compat::Value::holds_object(a); }
    fn f144(a: &compat::Value) { let _: bool = compat::Value::holds_placeholder(a); }
    fn f145(a: &compat::Value) { let _: bool = compat::Value::holds_lazy_mapping(a); }
    fn f146(a: &compat::Value) { let _: usize = compat::Value::depth(a); }
    fn f147(a: &compat::Value) { let _: usize = compat::Value::weight(a); }
    fn f148(a: &compat::Value) { let _: bool = compat::Value::holds_undefined(a); }
    fn f149(a: &compat::Value) { let _: compat::Value = compat::Value::to_unsafe(a); }
    fn f150(a: compat::Value) -> impl Send + Sync + std::fmt::Display + Clone + std::fmt::Debug + Default + PartialEq { a }
    const _: usize = compat::MAX_DEPTH;
    const _: usize = compat::MAX_TEXT;
    const _: [char; 4] = compat::CURLY_QUOTES;
    use compat::dict as _;
    fn f151(a: &compat::Dict, b: &compat::Dict, c: bool) { let _: compat::Dict = filters::combine(a, b, c); }
    fn f152(a: &compat::Dict, b: &compat::Dict) { let _: compat::Dict = filters::combine_appending(a, b); }
    fn f153() { let _: Vec<&'static str> = filters::filter_names(); }
    fn f154(a: &str, b: &str, c: &str, d: Option<i64>, e: Option<&str>) { let _: Result<String, filters::Error> = filters::hash_password(a, b, c, d, e); }
    fn f155(a: &str, b: Option<usize>) { let _: Result<String, filters::Error> = filters::new_salt(a, b); }
    fn f156() { let _: Vec<&'static str> = filters::test_names(); }
    use filters::Error as _;
    fn f158(a: filters::ErrorKind, b: impl Into<String>) { let _: filters::Error = filters::Error::new(a, b); }
    fn f159(a: &filters::Error) { let _: filters::ErrorKind = filters::Error::kind(a); }
    fn f160(a: &filters::Error) { let _: bool = filters::Error::is_undefined(a); }
    fn f161(a: &filters::Error) { let _: Option<u32> = filters::Error::line(a); }
    fn f162(a: filters::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use filters::ErrorKind as _;
    fn f163(a: &filters::ErrorKind) { use filters::ErrorKind as E; match a { E::Undefined { .. } | E::Syntax { .. } | E::Lookup { .. } | E::Usage { .. } | E::Arithmetic { .. } | E::Other { .. } => {} } }
    fn f164(a: filters::ErrorKind) -> impl Send + Sync + Clone + std::fmt::Debug + PartialEq { a }
    use filters::Random as _;
    fn f166(a: &compat::Value) { let _: Result<filters::Random, filters::Error> = filters::Random::new(a); }
    fn f167(a: &mut filters::Random, b: usize) { let _: Result<usize, filters::Error> = filters::Random::below(a, b); }
    fn f168(a: &mut filters::Random, b: &str, c: usize) { let _: Result<String, filters::Error> = filters::Random::word(a, b, c); }
    fn f169(a: filters::Random) -> impl Send + Sync { a }
    use filters::Scope as _;
    use filters::Templar as _;
    fn f171<'a>(a: &'a filters::Templates, b: &'a dyn filters::Scope) { let _: filters::Templar<'a> = filters::Templar::new(a, b); }
    fn f172<'a>(a: &filters::Templar<'a>) { let _: &'a dyn filters::Scope = filters::Templar::scope(a); }
    fn f173<'a>(a: &filters::Templar<'a>) { let _: &'a filters::Templates = filters::Templar::templates(a); }
    fn f174<'a>(a: &filters::Templar<'a>, b: &compat::Value) { let _: Result<compat::Value, filters::Error> = filters::Templar::template(a, b); }
    fn f175<'a>(a: &filters::Templar<'a>, b: &compat::Value) { let _: Result<compat::Value, filters::Error> = filters::Templar::template_lenient(a, b); }
    fn f176<'a>(a: &filters::Templar<'a>, b: &str) { let _: Result<Option<compat::Value>, filters::Error> = filters::Templar::variable(a, b); }
    fn f177<'a>(a: &filters::Templar<'a>, b: &str) { let _: Result<compat::Value, filters::Error> = filters::Templar::expression(a, b); }
    fn f178<'a>(a: &filters::Templar<'a>, b: &compat::Value) { let _: Result<bool, filters::Error> = filters::Templar::condition(a, b); }
    fn f179<'a>(a: &filters::Templar<'a>, b: &str, c: &filters::FileOptions) { let _: Result<compat::Value, filters::Error> = filters::Templar::render_file(a, b, c); }
    use filters::FileOptions as _;
    fn f180(filters::FileOptions { name, search_path, trim_blocks, lstrip_blocks, newline_sequence, block_start, block_end, variable_start, variable_end, comment_start, comment_end, convert_data, native }: &filters::FileOptions) { let _: (&String, &Vec<std::path::PathBuf>, &Option<bool>, &Option<bool>, &Option<String>, &Option<String>, &Option<String>, &Option<String>, &Option<String>, &Option<String>, &Option<String>, &bool, &bool, ) = (name, search_path, trim_blocks, lstrip_blocks, newline_sequence, block_start, block_end, variable_start, variable_end, comment_start, comment_end, convert_data, native, ); }
    fn f181(a: filters::FileOptions) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    use filters::Settings as _;
    fn f182(filters::Settings { native, python_lib_utils }: &filters::Settings) { let _: (&bool, &bool, ) = (native, python_lib_utils, ); }
    fn f183(a: filters::Settings) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    use filters::Templates as _;
    fn f185(a: filters::Settings) { let _: filters::Templates = filters::Templates::new(a); }
    fn f186(a: &filters::Templates) { let _: &filters::Settings = filters::Templates::settings(a); }
    fn f187(a: filters::Templates) -> impl Send + Sync + Default { a }
    const _: usize = filters::STACK_SIZE;
    fn f188() { let _: std::process::ExitCode = modules::agent::main(); }
    fn f189(a: impl std::io::Read + std::os::fd::AsFd, b: &mut dyn std::io::Write) { let _: std::io::Result<()> = modules::agent::serve(a, b); }
    const _: &[u8] = modules::wire::MAGIC;
    const _: u32 = modules::wire::VERSION;
    const _: usize = modules::wire::MAX_PART;
    const _: usize = modules::wire::MAX_VALUES;
    const _: usize = modules::wire::CHUNK;
    use modules::wire::Offer as _;
    fn f190(modules::wire::Offer { size, checksum, inline }: &modules::wire::Offer) { let _: (&u64, &String, &bool, ) = (size, checksum, inline, ); }
    fn f191(a: modules::wire::Offer) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use modules::wire::Message as _;
    fn f192(a: &modules::wire::Message) { use modules::wire::Message as E; match a { E::Hello { .. } | E::Request { .. } | E::WantUpload { .. } | E::Chunk { .. } | E::End { .. } | E::Done { .. } | E::Declined { .. } => {} } }
    fn f193(a: modules::wire::Message) -> impl Send + Sync + std::fmt::Debug { a }
    fn f194(a: &[u8]) { let _: std::io::Result<()> = modules::wire::check_values(a); }
    fn write_frame(a: &mut dyn std::io::Write, b: &modules::wire::Message, c: &[u8]) -> std::io::Result<()> { modules::wire::write_frame(a, b, c) }
    fn read_frame(a: &mut dyn std::io::Read) -> std::io::Result<(modules::wire::Message, Vec<u8>)> { modules::wire::read_frame(a) }
    fn f195(a: &mut (impl std::io::Read + ?Sized)) { let _: std::io::Result<()> = modules::wire::read_version(a); }
    fn f196(a: &std::path::Path, b: Option<&str>, c: bool) { let _: Result<Vec<std::path::PathBuf>, String> = modules::fragments(a, b, c); }
    fn f197(a: impl IntoIterator<Item = std::io::Result<Vec<u8>>>, b: &str, c: &mut dyn std::io::Write) { let _: std::io::Result<()> = modules::join_fragments(a, b, c); }
    const _: &str = modules::internal::EXEC;
    const _: &str = modules::internal::STAGE;
    const _: &str = modules::internal::UNSTAGE;
    const _: &str = modules::internal::PUT;
    const _: &str = modules::internal::GET;
    fn f198() { let _: &'static [&'static str] = modules::names(); }
    fn f199(a: &mut (impl std::io::Read + std::io::Write + ?Sized), b: &modules::Request) { let _: std::io::Result<modules::Reply> = modules::call(a, b); }
    fn f200(a: &modules::Request) { let _: modules::Reply = modules::run_local(a); }
    fn f201(a: u32) { let _: String = modules::user_name(a); }
    fn f202(a: &str, b: impl AsRef<std::path::Path>) { let _: std::io::Result<String> = modules::digest_of_file(a, b); }
    use modules::Background as _;
    fn f203(modules::Background { time_limit, folder }: &modules::Background) { let _: (&std::time::Duration, &String, ) = (time_limit, folder, ); }
    fn f204(a: modules::Background) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use modules::Reply as _;
    fn f205(a: &modules::Reply) { use modules::Reply as E; match a { E::Done { .. } | E::Declined { .. } => {} } }
    fn f206(a: modules::Reply) -> impl Send + Sync + Clone + std::fmt::Debug + PartialEq { a }
    use modules::Request as _;
    fn f207(modules::Request { module, invoked_as, args, check_mode, diff, no_log, verbosity, environment, timeout, background, upload, download }: &modules::Request) { let _: (&String, &Option<String>, &compat::Dict, &bool, &bool, &bool, &u8, &Vec<(String, String)>, &Option<std::time::Duration>, &Option<modules::Background>, &Option<modules::Upload>, &Option<std::path::PathBuf>, ) = (module, invoked_as, args, check_mode, diff, no_log, verbosity, environment, timeout, background, upload, download, ); }
    fn f208(a: &modules::Request) { let _: compat::Dict = modules::Request::timed_out(a); }
    fn f209(a: modules::Request) -> impl Send + Sync + Clone + std::fmt::Debug + Default { a }
    use modules::Upload as _;
    fn f210(a: &modules::Upload) { use modules::Upload as E; match a { E::Bytes { .. } | E::File { .. } => {} } }
    fn f211(a: modules::Upload) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use modules::Scratch as _;
    fn f213(a: &std::path::Path) { let _: std::io::Result<modules::Scratch> = modules::Scratch::new_in(a); }
    fn f214(a: &modules::Scratch) { let _: &std::path::Path = modules::Scratch::path(a); }
    fn f215() { let _: () = modules::Scratch::remove_all(); }
    fn f216(a: modules::Scratch) -> impl Send + Sync { a }
    use engine::AdHoc as _;
    fn f217(engine::AdHoc { pattern, module, args, background, poll, timeout, one_line, tree, list_hosts, .. }: &engine::AdHoc) { let _: (&String, &Option<String>, &Option<String>, &Option<u64>, &Option<u64>, &Option<u64>, &bool, &Option<std::path::PathBuf>, &bool, ) = (pattern, module, args, background, poll, timeout, one_line, tree, list_hosts, ); }
    fn f218(a: engine::AdHoc) -> impl Send + Sync + Clone + Default { a }
    use engine::InventoryQuery as _;
    fn f219(engine::InventoryQuery { view, yaml, toml, variables, export, output, .. }: &engine::InventoryQuery) { let _: (&Option<engine::InventoryView>, &bool, &bool, &bool, &bool, &Option<std::path::PathBuf>, ) = (view, yaml, toml, variables, export, output, ); }
    fn f220(a: engine::InventoryQuery) -> impl Send + Sync + Clone + Default { a }
    use engine::InventoryView as _;
    fn f221(a: &engine::InventoryView) { use engine::InventoryView as E; match a { E::List { .. } | E::Host { .. } | E::Graph { .. } => {} _ => {} } }
    fn f222(a: engine::InventoryView) -> impl Send + Sync + Clone { a }
    use engine::Listing as _;
    fn f223(engine::Listing { hosts, tasks, tags, .. }: &engine::Listing) { let _: (&bool, &bool, &bool, ) = (hosts, tasks, tags, ); }
    fn f224(a: engine::Listing) -> impl Send + Sync + Clone + Default { a }
    use engine::TestOptions as _;
    fn f225(engine::TestOptions { paths, filter, junit, lists_all_unreached, .. }: &engine::TestOptions) { let _: (&Vec<std::path::PathBuf>, &Option<String>, &Option<std::path::PathBuf>, &bool, ) = (paths, filter, junit, lists_all_unreached, ); }
    fn f226(a: engine::TestOptions) -> impl Send + Sync + Clone + Default { a }
    use engine::VaultCommand as _;
    fn f227(a: &engine::VaultCommand) { use engine::VaultCommand as E; match a { E::Create { .. } | E::Decrypt { .. } | E::Edit { .. } | E::View { .. } | E::Encrypt { .. } | E::EncryptString { .. } | E::Rekey { .. } => {} _ => {} } }
    fn f228(a: engine::VaultCommand) -> impl Send + Sync + Clone + Default + PartialEq { a }
    use engine::VaultOptions as _;
    fn f229(engine::VaultOptions { inputs, passwords, new_password, encrypt_with, output, names, stdin_name, ask_for_text, .. }: &engine::VaultOptions) { let _: (&Vec<String>, &Vec<engine::VaultSource>, &Option<engine::VaultSource>, &Option<String>, &Option<std::path::PathBuf>, &Vec<String>, &Option<String>, &bool, ) = (inputs, passwords, new_password, encrypt_with, output, names, stdin_name, ask_for_text, ); }
    fn f230(a: engine::VaultOptions) -> impl Send + Sync + Clone + Default { a }
    fn f231(a: engine::Config, b: engine::Options, c: &[String], d: &str, e: &str) { let _: Result<(), engine::Error> = engine::explain_variable(a, b, c, d, e); }
    fn f232(a: engine::Config, b: engine::Options, c: &[String], d: engine::Listing) { let _: Result<(), engine::Error> = engine::list_playbooks(a, b, c, d); }
    fn f233(a: engine::Config, b: engine::Options, c: &engine::AdHoc) { let _: Result<u8, engine::Error> = engine::run_module(a, b, c); }
    fn f234(a: engine::Config, b: engine::Options, c: &[String]) { let _: Result<u8, engine::Error> = engine::run_playbooks(a, b, c); }
    fn f235(a: &engine::Config, b: &engine::TestOptions) { let _: Result<bool, engine::Error> = engine::run_tests(a, b); }
    fn f236(a: &engine::Config, b: engine::VaultCommand, c: &engine::VaultOptions) { let _: Result<(), engine::Error> = engine::run_vault(a, b, c); }
    fn f237(a: engine::Config, b: engine::Options, c: &engine::InventoryQuery) { let _: Result<(), engine::Error> = engine::show_inventory(a, b, c); }
    fn f238(a: engine::Config, b: engine::Options, c: &[String], d: bool) { let _: Result<(), engine::Error> = engine::show_plan(a, b, c, d); }
    use engine::Config as _;
    fn f240() { let _: Result<engine::Config, engine::ConfigError> = engine::Config::discover(); }
    fn f241(a: &engine::Config) { let _: Option<&std::path::Path> = engine::Config::file(a); }
    fn f242(a: engine::Config) -> impl Send + Sync + std::fmt::Debug + Default { a }
    use engine::ConfigError as _;
    fn f243(a: &engine::ConfigError) { use engine::ConfigError as E; match a { E::Unreadable { .. } | E::Syntax { .. } | E::Invalid { .. } => {} } }
    fn f244(a: engine::ConfigError) -> impl Send + Sync + std::fmt::Debug + std::fmt::Display { a }
    use engine::ConnectionOptions as _;
    fn f245(engine::ConnectionOptions { connection, user, private_key, timeout, ssh_common_args, ssh_extra_args, password, become_password, escalate, become_user, become_method }: &engine::ConnectionOptions) { let _: (&Option<String>, &Option<String>, &Option<std::path::PathBuf>, &Option<u64>, &Option<String>, &Option<String>, &Option<String>, &Option<String>, &bool, &Option<String>, &Option<String>, ) = (connection, user, private_key, timeout, ssh_common_args, ssh_extra_args, password, become_password, escalate, become_user, become_method, ); }
    fn f246(a: engine::ConnectionOptions) -> impl Send + Sync + Clone + Default { a }
    use engine::Error as _;
    fn f248(a: &engine::Error) { let _: u8 = engine::Error::exit_code(a); }
    fn f249(a: engine::Error) -> impl Send + Sync + Clone + std::fmt::Debug + std::fmt::Display { a }
    use engine::Options as _;
    fn f250(engine::Options { inventory, limit, extra_vars, tags, skip_tags, check, diff, forks, verbosity, force_handlers, flush_cache, start_at_task, step, module_paths, playbook_dir, vault, connection, passwords, max_failures, recording, resume_command, mock, junit, events, .. }: &engine::Options) { let _: (&Vec<String>, &Option<String>, &Vec<String>, &Vec<String>, &Vec<String>, &bool, &bool, &Option<usize>, &u8, &bool, &bool, &Option<String>, &bool, &Vec<std::path::PathBuf>, &Option<std::path::PathBuf>, &Vec<engine::VaultSource>, &engine::ConnectionOptions, &engine::Passwords, &Option<usize>, &Option<engine::Recording>, &Option<String>, &Option<std::path::PathBuf>, &Option<std::path::PathBuf>, &Option<std::path::PathBuf>, ) = (inventory, limit, extra_vars, tags, skip_tags, check, diff, forks, verbosity, force_handlers, flush_cache, start_at_task, step, module_paths, playbook_dir, vault, connection, passwords, max_failures, recording, resume_command, mock, junit, events, ); }
    fn f251(a: engine::Options) -> impl Send + Sync + Clone + Default { a }
    use engine::Passwords as _;
    fn f252(engine::Passwords { ask_login, login_file, ask_become, become_file, .. }: &engine::Passwords) { let _: (&bool, &Option<std::path::PathBuf>, &bool, &Option<std::path::PathBuf>, ) = (ask_login, login_file, ask_become, become_file, ); }
    fn f253(a: engine::Passwords) -> impl Send + Sync + Clone + Default { a }
    use engine::Recording as _;
    fn f254(a: &engine::Recording) { use engine::Recording as E; match a { E::Journal { .. } | E::Resume { .. } | E::Replay { .. } => {} _ => {} } }
    fn f255(a: engine::Recording) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    use engine::VaultSource as _;
    fn f256(a: &engine::VaultSource) { use engine::VaultSource as E; match a { E::Id { .. } | E::PasswordFile { .. } | E::Prompt { .. } => {} _ => {} } }
    fn f257(a: engine::VaultSource) -> impl Send + Sync + Clone + std::fmt::Debug { a }
    fn f258(a: &dyn std::fmt::Display) { let _: () = engine::print_error(a); }
    const _: &str = engine::ANSIBLE_VERSION;
}
