//! Prints the JSON Schema of `hookline.yaml`.

fn main() {
    println!("{:#}", hookline::policy_schema());
}
