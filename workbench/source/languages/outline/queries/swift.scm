(class_declaration declaration_kind: "extension" name: (_) @name) @definition.scope
(class_declaration declaration_kind: "struct" name: (_) @name) @definition.struct
(class_declaration declaration_kind: "enum" name: (_) @name) @definition.enum
(class_declaration) @definition.class
(protocol_declaration) @definition.interface
(typealias_declaration) @definition.type
(associatedtype_declaration) @definition.type
(function_declaration) @definition.function
(protocol_function_declaration) @definition.function
((init_declaration) @definition.constructor (#set! prefix "init"))
((deinit_declaration) @definition.method (#set! prefix "deinit"))
((subscript_declaration) @definition.method (#set! prefix "subscript"))
(source_file (property_declaration (pattern bound_identifier: (_) @name)) @definition.variable)
(class_body (property_declaration (pattern bound_identifier: (_) @name)) @definition.property)
(enum_class_body (property_declaration (pattern bound_identifier: (_) @name)) @definition.property)
(protocol_property_declaration (pattern bound_identifier: (_) @name)) @definition.property

; Pins
[(source_file) (statements) (class_body) (enum_class_body) (protocol_body)] @list
[(line_string_literal) (multi_line_string_literal) (raw_string_literal) (regex_literal)] @text
[(integer_literal) (hex_literal) (oct_literal) (bin_literal) (real_literal)] @number
; Programs declare the precedence of operators, so brackets beside one always count.
(control_transfer_statement (tuple_expression . (_) .) @brackets)
(property_declaration (tuple_expression . (_) .) @brackets)
(if_statement (tuple_expression . (_) .) @brackets)
(statements (tuple_expression . (_) .) @brackets)
";" @optional
((comment) @directive (#match? @directive "swift-tools-version|swiftlint:|swift-format-ignore"))
