"""One description for each language. To add one, add its grammar's wheel, an entry here and a sample in the tests."""

import posixpath
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    """Apart from `grammar` and `placeholder`, each field lists the grammar's node types, with spaces between them."""

    grammar: str  # A module, and its function that returns the grammar.
    blocks: str  # Their children are statements. The root is always one.
    functions: str  # An anonymous function that is not assigned to a name is part of the function around it.
    scopes: str = ""  # Their names lead the names of the functions within them.
    placeholder: str = "(?!)"  # Matches a method's only statement, in a language with no syntax for abstract methods.


_JAVASCRIPT = Language(
    "tree_sitter_javascript.language",
    blocks="statement_block class_body switch_body switch_case switch_default",
    functions="function_declaration generator_function_declaration method_definition "
    "function_expression generator_function arrow_function",
    scopes="class_declaration class",
    placeholder=r"(?i)throw new \w*Error\(.*(?:(?:not |un|must )(?:yet |be )?(?:implement|overrid)|abstract).*",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    grammar="tree_sitter_typescript.language_typescript",
    blocks=f"{_JAVASCRIPT.blocks} interface_body",
    scopes=f"{_JAVASCRIPT.scopes} abstract_class_declaration internal_module",
)
_C = Language(
    "tree_sitter_c.language",
    blocks="compound_statement case_statement field_declaration_list declaration_list "
    "preproc_if preproc_ifdef preproc_else preproc_elif",
    functions="function_definition",
)

_EXTENSIONS = {
    "py pyi pyw": Language(
        "tree_sitter_python.language",
        blocks="block",
        functions="function_definition",
        scopes="class_definition",
        placeholder=r"pass|\.\.\.|raise NotImplementedError\b.*",
    ),
    "js jsx mjs cjs": _JAVASCRIPT,
    "ts mts cts": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, grammar="tree_sitter_typescript.language_tsx"),
    "go": Language(
        "tree_sitter_go.language",
        blocks="block statement_list",
        functions="function_declaration method_declaration func_literal",
    ),
    "java": Language(
        "tree_sitter_java.language",
        blocks="block constructor_body class_body interface_body enum_body_declarations switch_block "
        "switch_block_statement_group",
        functions="method_declaration constructor_declaration compact_constructor_declaration lambda_expression",
        scopes="class_declaration interface_declaration enum_declaration record_declaration",
    ),
    "kt kts": Language(
        "tree_sitter_kotlin.language",
        blocks="block class_body lambda_literal",
        functions="function_declaration anonymous_function getter setter secondary_constructor",
        scopes="class_declaration object_declaration",
    ),
    "c": _C,
    "h cc cpp cxx c++ hh hpp hxx": replace(
        _C,
        grammar="tree_sitter_cpp.language",
        functions="function_definition lambda_expression",
        scopes="class_specifier struct_specifier",
    ),
    "cs": Language(
        "tree_sitter_c_sharp.language",
        blocks="block declaration_list switch_body switch_section",
        functions="method_declaration constructor_declaration local_function_statement accessor_declaration "
        "operator_declaration lambda_expression",
        scopes="class_declaration struct_declaration record_declaration interface_declaration property_declaration "
        "indexer_declaration",
    ),
    "rs": Language(
        "tree_sitter_rust.language",
        blocks="block declaration_list match_block",
        functions="function_item closure_expression",
        scopes="impl_item trait_item mod_item",
    ),
    "rb rake": Language(
        "tree_sitter_ruby.language",
        blocks="body_statement block_body then else do begin ensure",
        functions="method singleton_method",
        scopes="class module",
        placeholder=r"(?:raise|fail)\W+NotImplementedError\b.*",
    ),
    "php": Language(
        "tree_sitter_php.language_php",
        blocks="compound_statement declaration_list switch_block case_statement default_statement colon_block",
        functions="function_definition method_declaration anonymous_function arrow_function",
        scopes="class_declaration trait_declaration enum_declaration",
    ),
}
_BY_EXTENSION = {f".{each}": language for extensions, language in _EXTENSIONS.items() for each in extensions.split()}


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(posixpath.splitext(path)[1].lower())
