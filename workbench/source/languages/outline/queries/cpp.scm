; inherits: c
(class_specifier name: (_) @name body: (_)) @definition.class
(namespace_definition) @definition.namespace
(alias_declaration) @definition.type
(concept_definition) @definition.type
(field_declaration declarator: (_) @declarator) @declaration.field
(template_declaration) @wrapper

; Pins
(raw_string_literal) @text
(decltype (parenthesized_expression) @text)
