(class) @definition.class
(module) @definition.module
(method) @definition.function
(singleton_method) @definition.function
(alias name: (identifier) @name) @definition.function
(assignment left: [(constant) (scope_resolution)] @name) @definition.constant
((call !receiver method: (identifier) @_call arguments: (argument_list (simple_symbol) @name)) @definition.property
  (#any-of? @_call "attr_reader" "attr_writer" "attr_accessor"))
(call arguments: (argument_list . [(method) (singleton_method)] .) @wrapper) @wrapper
(heredoc_body) @trailing

((call !receiver method: (identifier) @_call
  arguments: (argument_list . (string . (string_content) @path .) .)) @import.require_relative
  (#eq? @_call "require_relative"))
((call !receiver method: (identifier) @_call
  arguments: (argument_list . (string . (string_content) @path .) .)) @import.require
  (#eq? @_call "require"))

; Pins
[(program) (body_statement) (block_body) (then) (else) (do) (begin) (ensure)] @list
((string) @quoted (#not-match? @quoted "\\\\|#[{@$]"))
[(string) (heredoc_body) (regex) (subshell) (delimited_symbol) (bare_string) (bare_symbol) (character)
 (uninterpreted)] @text
[(integer) (float)] @number
(parenthesized_statements . (_) .) @brackets
[";" (empty_statement)] @optional
(argument_list ["(" ")"] @optional)
(method_parameters ["(" ")"] @optional)
((comment) @directive (#match? @directive "frozen_string_literal:|coding:|rubocop:|typed:"))
