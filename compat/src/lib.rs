//! What Python does with values.

mod dict;
mod list;
mod marks;
mod object;
mod text;
mod value;

pub use dict::Dict;
pub use list::List;
pub use object::{Object, ObjectError};
pub use text::Text;
pub use value::Value;
