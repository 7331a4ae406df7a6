; inherits: c
; GoogleTest's TEST(Suite, Case) is named Suite.Case.
((function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (parameter_declaration) @name . (parameter_declaration) @name .))) @definition.function
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$"))
(class_specifier name: (_) @name body: (_)) @definition.class
(namespace_definition) @definition.namespace
(alias_declaration) @definition.type
(concept_definition) @definition.type
(field_declaration declarator: (_) @declarator) @declaration.field
(template_declaration) @wrapper

; Pins
(raw_string_literal) @text
(decltype (parenthesized_expression) @text)
