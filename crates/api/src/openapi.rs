//! The table of routes as an OpenAPI 3.1 document.

use rickbrain_node::link::HostKind;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::call::Problem;
use crate::routes::{Handler, Route, routes};

const OF_EVERY_TOKEN: [(u16, &str); 4] = [
    (401, "No valid token"),
    (403, "The token lacks the scope"),
    (426, "Plain HTTP off loopback"),
    (429, "Too many requests"),
];
const OF_EVERY_BODY: [(u16, &str); 3] = [
    (408, "The body came too slowly"),
    (413, "The body is too large"),
    (422, "The body is malformed"),
];

pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12();
    let mut generator =
        settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
    let path = |route: Route| {
        let method = if route.body.is_some() { "post" } else { "get" };
        (route.path.to_owned(), json!({ method: operation(&route, &mut generator) }))
    };
    let paths: Map<String, Value> = routes(HostKind::Muscle).map(path).collect();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "RickBrain",
            "version": "1",
            "description": "The muscle's API. A brain and a mirror serve /health and the read scope.",
        },
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn operation(route: &Route, generator: &mut SchemaGenerator) -> Value {
    let (security, of_token) = match route.handler {
        Handler::Public(_) => (json!([]), [].as_slice()),
        Handler::Scoped(scope, _) => (json!([{ "token": [scope] }]), OF_EVERY_TOKEN.as_slice()),
    };
    let of_body = route.body.map_or([].as_slice(), |_| &OF_EVERY_BODY);
    let (answer, problem) =
        (json!((route.answer)(generator)), json!(generator.subschema_for::<Problem>()));
    let problems = route.problems.iter().chain(of_token).chain(of_body);
    let mut outcomes: Vec<_> =
        (route.answers.iter().map(|one| (one, &answer)).chain(problems.map(|one| (one, &problem))))
            .collect();
    outcomes.sort_by_key(|((status, _), _)| *status);
    let responses = outcomes.chunk_by(|left, right| left.0.0 == right.0.0).map(|same| {
        let words: Vec<&str> = same.iter().map(|((_, words), _)| *words).collect();
        let schema = match same {
            [(_, only)] => json!(only),
            _ => json!({ "anyOf": same.iter().map(|(_, schema)| schema).collect::<Vec<_>>() }),
        };
        (
            same[0].0.0.to_string(),
            json!({ "description": words.join(". Or: "), "content": content(schema) }),
        )
    });
    let mut operation = json!({
        "summary": route.summary,
        "security": security,
        "parameters": parameters(route, generator),
        "responses": responses.collect::<Map<_, _>>(),
    });
    if let Some(body) = route.body {
        operation["requestBody"] = json!({ "content": content(json!(body(generator))) });
    }
    operation
}

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn parameters(route: &Route, generator: &mut SchemaGenerator) -> Vec<Value> {
    let in_path =
        route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = in_path.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
    let query = json!(route.query.map(|query| query(generator)));
    let in_query = query["properties"].as_object().into_iter().flatten();
    in_path
        .chain(
            in_query.map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })),
        )
        .collect()
}
