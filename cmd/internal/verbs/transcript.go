package verbs

func transcriptVerb() verb { return verb{name: "transcript"} }
