(function_item) @definition.function
(function_signature_item) @definition.function
(struct_item) @definition.struct
(union_item) @definition.struct
(enum_item) @definition.enum
(trait_item) @definition.trait
(type_item) @definition.type
(associated_type) @definition.type
(const_item name: (_) @name (#not-eq? @name "_")) @definition.constant
(static_item) @definition.variable
(macro_definition) @definition.macro
(mod_item name: (_) @name body: (_)) @definition.module
(impl_item
  type: [
    (scoped_type_identifier name: (_) @name)
    (generic_type type: (scoped_type_identifier name: (_) @name))
    (reference_type type: (_) @name)
    (dynamic_type trait: (_) @name)
  ]) @definition.scope
(impl_item type: (_) @name) @definition.scope
(attribute_item) @attached

(mod_item name: (_) @path !body) @import.mod
((attribute_item (attribute (identifier) @_key value: (string_literal (string_content) @path)))
  . [(attribute_item) (line_comment)]* . (mod_item !body) @moved.mod
  (#eq? @_key "path"))
(use_declaration argument: (_) @names) @import.use

; Pins
[(source_file) (block) (declaration_list) (field_declaration_list) (enum_variant_list) (match_block)] @list
[(string_literal) (raw_string_literal) (char_literal)] @text
[(integer_literal) (float_literal)] @number
(parenthesized_expression) @brackets
; rustfmt adds and removes these braces as lines grow and shrink.
(closure_expression body: (block . "{" . (_expression) . "}") @brackets)
(match_arm value: (block . "{" . (_expression) . "}") @brackets)
[(tuple_pattern) (tuple_type) (token_tree)] @tuple
