(class_definition) @definition.class
(mixin_declaration (identifier) @name) @definition.trait
(extension_declaration) @definition.class
(extension_type_declaration) @definition.class
(enum_declaration) @definition.enum
(type_alias "typedef" . (type_identifier) @name "=") @definition.type
(type_alias (type_identifier) @name . (type_parameters)? . (formal_parameter_list)) @definition.type
(function_declaration signature: (_ name: (_) @name)) @definition.function
(local_function_declaration (lambda_expression (function_signature name: (_) @name))) @definition.function

(method_declaration (method_signature (_ (identifier) @name . "." . (identifier) @name))) @definition.constructor
(declaration (_ (identifier) @name . "." . (identifier) @name . (formal_parameter_list))) @definition.constructor
(method_declaration
  (method_signature [(constructor_signature (identifier) @name) (factory_constructor_signature (identifier) @name)])) @definition.constructor
(declaration
  [(constructor_signature (identifier) @name) (constant_constructor_signature (identifier) @name)
   (factory_constructor_signature (identifier) @name)
   (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @definition.constructor
((method_declaration (method_signature (operator_signature "operator" . _ @name))) @definition.method (#set! prefix "operator"))
((declaration (operator_signature "operator" . _ @name)) @definition.method (#set! prefix "operator"))
(method_declaration (method_signature (_ name: (_) @name))) @definition.method
(declaration [(function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)]) @definition.method
(declaration (_ [(initialized_identifier . (identifier) @name) (static_final_declaration . (identifier) @name)])) @definition.field
(program (_ [(initialized_identifier . (identifier) @name) (static_final_declaration . (identifier) @name)]) @definition.variable)
(annotation) @attached
; The grammar has no node for a whole top-level variable.
(program
  ["late" (const_builtin) (final_builtin) (inferred_type) (type_identifier) "." (type_arguments) (nullable_type)
   (function_type) (record_type)] @attached)

(import_specification (configurable_uri (uri) @path)) @import.import
(library_export (configurable_uri (uri) @path)) @import.export
(part_directive (uri) @path) @import.part

; Pins
[(program) (block) (class_body) (extension_body) (enum_body) (switch_block)] @list
((string_literal) @quoted (#not-match? @quoted "^r|^'''|^\"\"\""))
(string_literal) @text
[(decimal_integer_literal) (hex_integer_literal) (decimal_floating_point_literal)] @number
(parenthesized_expression) @brackets
((comment) @directive (#match? @directive "^// *(ignore|ignore_for_file):|@dart *="))
