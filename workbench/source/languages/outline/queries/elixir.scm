((call target: (identifier) @_call (arguments . (alias) @name)) @definition.module
  (#any-of? @_call "defmodule" "defprotocol"))
((call target: (identifier) @_call (arguments . (alias) @name (keywords . (pair value: (alias) @name)))) @definition.module
  (#eq? @_call "defimpl") (#set! global "yes"))
((call target: (identifier) @_call (arguments . (alias) @name)) @definition.module
  (#eq? @_call "defimpl"))
((call target: (identifier) @_call
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
  ])) @definition.function
  (#any-of? @_call "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate")
  (#not-eq? @name "unquote"))
((unary_operator operator: "@" operand: (call target: (identifier) @_key)) @attached
  (#any-of? @_key "doc" "spec" "impl" "deprecated"))
((unary_operator operator: "@" operand: (call target: (identifier) @_key
  (arguments [(string . (quoted_content) @docstring) (sigil (quoted_content) @docstring)])))
  (#any-of? @_key "doc" "moduledoc"))

((call target: (identifier) @_call (arguments . [(alias) (dot left: (alias) right: (tuple))] @names)) @import.import
  (#any-of? @_call "alias" "import" "require" "use"))

; Pins
[(source) (do_block) (else_block) (rescue_block) (after_block) (catch_block) (body)] @list
((unary_operator operator: "@" operand: (call target: (identifier) @_key (arguments [(string) (sigil)]))) @prose
  (#any-of? @_key "doc" "moduledoc" "typedoc"))
[(string) (charlist) (sigil) (quoted_atom) (quoted_keyword) (char)] @text
[(integer) (float)] @number
(block . (_) .) @brackets
(arguments ["(" ")"] @optional)
";" @optional
((comment) @directive (#match? @directive "credo:"))
