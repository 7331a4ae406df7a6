(class_definition) @definition.class
(object_definition) @definition.class
(package_object) @definition.module
(trait_definition) @definition.trait
(enum_definition) @definition.enum
(type_definition) @definition.type
(function_definition) @definition.function
(function_declaration) @definition.function
(given_definition) @definition.variable
(compilation_unit
  [(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name)] @definition.variable)
(template_body
  [
    (val_definition pattern: [(identifier) @name (identifiers (identifier) @name)])
    (var_definition pattern: [(identifier) @name (identifiers (identifier) @name)])
    (val_declaration name: (_) @name)
    (var_declaration name: (_) @name)
  ] @definition.property)
(package_clause name: (_) @name body: (_)) @definition.scope

(package_clause name: (_) @package !body)
(import_declaration) @names @import.import

; Pins
[(compilation_unit) (template_body) (block) (indented_block) (enum_body) (case_block)] @list
[(string) (interpolated_string_expression) (character_literal)] @text
[(integer_literal) (floating_point_literal)] @number
; Beside an operator, brackets may hold an argument list, or say where a `_` ends.
(val_definition (parenthesized_expression) @brackets)
(function_definition (parenthesized_expression) @brackets)
(block (parenthesized_expression) @brackets)
(return_expression (parenthesized_expression) @brackets)
";" @optional
((comment) @directive (#match? @directive "^//>|scalafix:|scalastyle:|format: o"))
