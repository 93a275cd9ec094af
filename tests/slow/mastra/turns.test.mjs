import { playTurns } from "../../adapters_node/player.mjs";
import { mastra } from "./driver.mjs";

playTurns(mastra(2));
playTurns(mastra(3));
