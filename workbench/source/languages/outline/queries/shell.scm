((function_definition name: (_) @name) @definition.function (#set! global "yes"))
(program (variable_assignment name: (variable_name) @name) @definition.variable)
(program (declaration_command (variable_assignment name: (variable_name) @name)) @definition.variable)

; Pins
[(program) (compound_statement) (do_group) (else_clause) (subshell)] @list
([(string) (raw_string)] @quoted (#not-match? @quoted "[\\\\$`!]"))
[(string) (raw_string) (ansi_c_string) (translated_string) (heredoc_body) (expansion) (word) (regex)] @text
(program ";" @optional)
(compound_statement ";" @optional)
(do_group ";" @optional)
(if_statement ";" @optional)
(elif_clause ";" @optional)
(else_clause ";" @optional)
(for_statement ";" @optional)
(while_statement ";" @optional)
(function_definition ["function" "(" ")"] @optional)
((comment) @directive (#match? @directive "shellcheck |^#SBATCH|^#PBS"))
