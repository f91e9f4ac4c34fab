//! The route table names the type of each body, for `schemas/openapi.json`. Only the tests write
//! that file, so without the `schema` feature these stand for nothing and cost no build time.

#[cfg(feature = "schema")]
pub(crate) use schemars::JsonSchema as Described;

#[cfg(feature = "schema")]
pub(crate) type SchemaOf = fn(&mut schemars::SchemaGenerator) -> schemars::Schema;

#[cfg(feature = "schema")]
pub(crate) fn schema<T: Described>() -> SchemaOf {
    |generator| generator.subschema_for::<T>()
}

/// The type's own fields, not a reference to them.
#[cfg(feature = "schema")]
pub(crate) fn inline_schema<T: Described>() -> SchemaOf {
    T::json_schema
}

#[cfg(not(feature = "schema"))]
pub(crate) use schema as inline_schema;

#[cfg(not(feature = "schema"))]
pub(crate) trait Described {}

#[cfg(not(feature = "schema"))]
impl<T> Described for T {}

#[cfg(not(feature = "schema"))]
pub(crate) type SchemaOf = &'static str;

#[cfg(not(feature = "schema"))]
pub(crate) fn schema<T: Described>() -> SchemaOf {
    std::any::type_name::<T>()
}
