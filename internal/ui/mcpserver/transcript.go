package mcpserver

func (s *server) addTranscriptTool() {}
