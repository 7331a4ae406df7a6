(create_table (keyword_table) . (keyword_if)? . (keyword_not)? . (keyword_exists)? . (object_reference) @name) @definition.table
(create_view (object_reference) @name) @definition.view
(create_materialized_view (object_reference) @name) @definition.view
(create_function (keyword_function) . (object_reference) @name) @definition.function
(create_procedure (object_reference) @name) @definition.function
(create_trigger (keyword_trigger) . (keyword_if)? . (keyword_not)? . (keyword_exists)? . (object_reference) @name) @definition.trigger
(create_index column: (_) @name) @definition.index
(create_type (object_reference) @name) @definition.type
(create_sequence (keyword_sequence) . (keyword_if)? . (keyword_not)? . (keyword_exists)? . (object_reference) @name) @definition.sequence

; Pins
[(program) (column_definitions) (function_body) (procedure_body)] @list
((literal) @text (#match? @text "['\"$]"))
((_) @caseless (#match? @caseless "^[A-Za-z_]+$"))
(identifier) @text
(parenthesized_expression) @brackets
(program ";" @optional)
([(comment) (marginalia)] @directive (#match? @directive "^/[*][+!]|^-- *([+]goose|[+]migrate|migrate:|name:|changeset|noqa)"))
