(class_declaration "interface" name: (_) @name) @definition.interface
(class_declaration name: (_) @name (enum_class_body)) @definition.enum
(class_declaration) @definition.class
(object_declaration) @definition.class
(type_alias type: (identifier) @name) @definition.type
(function_declaration) @definition.function
((secondary_constructor) @definition.constructor (#set! prefix "constructor"))
(source_file (property_declaration (variable_declaration (identifier) @name)) @definition.variable)
(class_body (property_declaration (variable_declaration (identifier) @name)) @definition.property)
(enum_class_body (property_declaration (variable_declaration (identifier) @name)) @definition.property)

(package_header (qualified_identifier) @package)
(import (qualified_identifier) @names) @import.import

; Pins
[(source_file) (block) (class_body) (enum_class_body) (lambda_literal) (when_expression)] @list
[(string_literal) (multiline_string_literal) (character_literal)] @text
[(number_literal) (float_literal)] @number
(parenthesized_expression) @brackets
";" @optional
(binary_expression ["+" "-"] @breaks)
(index_expression "[" @breaks)
((line_comment) @directive (#match? @directive "ktlint-|noinspection"))
