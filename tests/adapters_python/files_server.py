from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from scripted import fetch

server = MCPServer("files")
server.tool(annotations=ToolAnnotations(read_only_hint=True))(fetch)
server.run()
