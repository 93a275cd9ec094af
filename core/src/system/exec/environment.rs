//! The host's credentials that scripts do not inherit unless their hook names them.

const PROVIDERS: [&str; 31] = [
    "ANTHROPIC_",
    "CLAUDE_",
    "SYNTIC_",
    "OPENAI_",
    "CODEX_",
    "AZURE_OPENAI_",
    "AZURE_AI_",
    "AZURE_API_",
    "GEMINI_",
    "GOOGLE_API_",
    "GOOGLE_GENERATIVE_AI_",
    "GOOGLE_GENAI_",
    "MISTRAL_",
    "COHERE_",
    "CO_API_",
    "GROQ_",
    "XAI_",
    "DEEPSEEK_",
    "OPENROUTER_",
    "TOGETHER_",
    "FIREWORKS_",
    "PERPLEXITY_",
    "CEREBRAS_",
    "REPLICATE_",
    "HF_",
    "HUGGINGFACE",
    "HUGGING_FACE_",
    "AI_GATEWAY_",
    "CURSOR_",
    "CLIO_",
    "HOOKLINE_",
];
/// Bedrock and Vertex take the cloud's own credentials. `HOOKLINE_STORE` can hold a database password.
const NAMES: [&str; 6] = [
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "HOOKLINE_STORE",
];

pub(crate) fn is_withheld(name: &str) -> bool {
    let is_credential = ["_KEY", "_TOKEN", "_SECRET", "_HEADERS"].iter().any(|ending| name.ends_with(ending));
    is_credential && PROVIDERS.iter().any(|provider| name.starts_with(provider)) || NAMES.contains(&name)
}
