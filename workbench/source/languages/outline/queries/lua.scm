((function_declaration name: [(dot_index_expression) (method_index_expression)] @name) @definition.function
  (#set! global "yes"))
(function_declaration name: (identifier) @name) @definition.function
(assignment_statement
  (variable_list . [(identifier) (dot_index_expression)] @name .)
  (expression_list . (function_definition) .)) @definition.function
(field name: (identifier) @name value: (function_definition)) @definition.function
(chunk (assignment_statement (variable_list [(identifier) (dot_index_expression)] @name)) @definition.variable)
(chunk (variable_declaration (assignment_statement (variable_list (identifier) @name)) @definition.variable))
(variable_declaration) @wrapper

; Pins
[(chunk) (block) (table_constructor)] @list
(string start: ["'" "\""]) @quoted
(string) @text
(number) @number
; Brackets cut a call or `...` down to its first value.
(parenthesized_expression
  [(binary_expression) (unary_expression) (identifier) (number) (string) (dot_index_expression)]) @brackets
[";" (empty_statement)] @optional
(table_constructor "," @optional)
((comment) @directive (#match? @directive "luacheck:|@diagnostic|stylua:|selene:"))
