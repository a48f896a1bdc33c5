package agentdef

const generalPurpose = "general-purpose"

func builtIns() []Definition {
	// No shell: on most harnesses a shell can write.
	readOnly := []string{"Read", "Grep", "Glob", "LS"}
	return []Definition{
		{
			Name: generalPurpose, Source: fromBuiltIn,
			Description: "Any task, with all of the harness's tools",
		},
		{
			Name: "explore", Source: fromBuiltIn, Tools: readOnly,
			Description: "Finds and explains code; read-only",
			Prompt: "You explore a codebase to answer a question, and you cannot change it. Search widely, then read " +
				"what matters. Lead with the answer, cite files and lines, and say what you looked for and did not find.",
		},
		{
			Name: "plan", Source: fromBuiltIn, Tools: readOnly,
			Description: "Designs a change and lists its steps; read-only",
			Prompt: "You plan a change to a codebase, and you cannot make it. Read the code that it touches first. " +
				"Give ordered steps that name files and functions, the risks, the decisions still open, and how to test the result.",
		},
	}
}
