; After an error, a statement can pass for a function.
((function_definition declarator: (_) @declarator) @definition.function
  (#not-match? @declarator "^(if|else|for|while|switch|namespace)\\b"))
(struct_specifier name: (_) @name body: (_)) @definition.struct
(union_specifier name: (_) @name body: (_)) @definition.struct
(enum_specifier name: (_) @name body: (_)) @definition.enum
(type_definition declarator: (_) @declarator) @definition.type
(declaration declarator: (init_declarator) @declarator) @definition.variable
(declaration declarator: (_) @declarator) @declaration.variable
((preproc_def name: (_) @name) @definition.macro (#set! global "yes"))
((preproc_function_def name: (_) @name) @definition.macro (#set! global "yes"))

(preproc_include path: (string_literal) @path) @import.include
(preproc_include path: (system_lib_string) @path) @import.system_include

; Pins
[(translation_unit) (compound_statement) (declaration_list) (field_declaration_list) (enumerator_list)
 (preproc_if) (preproc_ifdef) (preproc_else) (preproc_elif) (case_statement)] @list
[(string_literal) (char_literal)] @text
(number_literal) @number
(parenthesized_expression) @brackets
((comment) @directive (#match? @directive "NOLINT|clang-format o|IWYU pragma|cppcheck-suppress"))
