// Starts git for a busy batch. It ends when its parent has gone and the last git has finished.
import { answerQuestions } from "../base/helper-process.js";
import { spawnGit } from "./spawn-git.js";

answerQuestions(spawnGit);
