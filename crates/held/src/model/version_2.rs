//! The migration from version 2, whose header differs only in its recipe.

use serde_json::json;

use super::header::Header;
use super::version_1::add;

pub(super) fn migrate(mut header: Header) -> Result<Header, String> {
    if header.recipe.contains_key("coupled_gates") {
        add(&mut header.recipe, "x.lean_cell", json!(false))?;
    }
    Ok(header)
}
